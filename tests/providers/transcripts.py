"""Reads a provider's transcripts with no server around it."""

from pathlib import Path

import trio
from hostler.sdk import PastPrompt, TranscriptQuery


class Reader:
    def __init__(self, provider, env, workspace=None, **config):
        self.provider, self.env, self.config = provider, env, provider.config_model(**config)
        self.workspace = workspace

    def _query(self, workspace=None):
        workspace = workspace or self.workspace
        return TranscriptQuery(config=self.config, env=self.env, workspace=workspace and Path(workspace))

    def page(self, workspace=None, cursor=None):
        return trio.run(self.provider.list_transcripts, self._query(workspace), cursor)

    def pages(self):
        pages = [self.page()]
        while pages[-1].next_cursor:
            pages.append(self.page(cursor=pages[-1].next_cursor))
        return [[transcript.id for transcript in page.transcripts] for page in pages]

    def find(self, id, workspace=None):
        return trio.run(self.provider.find_transcript, self._query(workspace), id)

    def events(self, id, after=None):
        events = []

        async def take(event):
            events.append(event)

        trio.run(self.provider.read_transcript, self._query(), id, after, take)
        return events

    def outline(self, id, after=None):
        return [_in_brief(event) for event in self.events(id, after)]

    def prompt_times(self, id):
        return [event.time for event in self.events(id) if isinstance(event, PastPrompt)]


def _in_brief(event):
    if isinstance(event, PastPrompt):
        return f"> {event.text}"
    match event.type:
        case "message_completed":
            return event.text
        case "tool_started":
            return f"{event.kind}: {event.title}"
        case "tool_completed":
            return event.status
    return event.code
