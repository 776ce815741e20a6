from . import ROOT, generate

for path, text in generate(ROOT / "schema").items():
    (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
