"""The dashboard, as a browser with no script would use it."""

import html
import re

import httpx


class Visitor(httpx.Client):
    def __init__(self, address):
        super().__init__(follow_redirects=True, trust_env=False, timeout=60)
        self.origin = address.partition("/?")[0]
        self.base_url = self.get(address).raise_for_status().url

    def form(self, task, **place):
        page = self.get("task", params={"loop": "work", "id": task, **place}).text
        return {name: html.unescape(value) for name, value in re.findall(r'hidden" name="(\w+)" value="(.*?)"', page)}

    def decide(self, form, verb, text=""):
        return self.post("decide", data={**form, "verb": verb, "text": text}, headers={"Origin": self.origin})
