.PHONY: screenshot-chat

screenshot-chat: $(VENV) $(CLIS) ## Take docs/images/chat.png again. It needs Chromium
	$(PYTEST) -q tests/cli/screenshot.py
