"""Counting a call's tokens, once for each reply, and estimating what they cost."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from treadle.model.attempt import Tokens, Usage

_VERSION = re.compile(r"(?<![\d.])(\d{1,2})([-.])(\d{1,2})(?!\d)")
# Served by your own machine, by its provider or by Ollama's kind of tag; or given away.
_FREE = re.compile(r"(?i)^(ollama(_chat)?|lm[-_]?studio|llama[-.]?cpp|vllm|local)/|:(free|latest|[\d.x]+b\b[\w.-]*)$")
_BEDROCK = re.compile(r"([a-z-]+\.){1,2}(?=[a-z])")  # as in us.anthropic.claude-opus-4-6-v1


class Counts(NamedTuple):
    input: Tokens  # with those that were read from, or written to, the cache
    output: Tokens  # with reasoning
    cache_read: Tokens = 0
    cache_write: Tokens = 0
    cache_write_1h: Tokens = 0  # the part of it that lasts an hour, and costs more


class _Reply(NamedTuple):
    model: str
    counts: Counts
    cost: float | None
    estimated: bool


class Tally:
    def __init__(self) -> None:
        self._replies: dict[str, _Reply] = {}

    def add(self, key: str, model: str, counts: Counts, cost: float | None = None) -> None:
        """Count one reply. A reply that is reported again replaces itself. `cost` is the client's own figure."""
        counts = msgspec.convert(tuple(counts), Counts)  # a figure of the wrong type raises here
        cost = msgspec.convert({"cost_usd": cost}, Usage).cost_usd
        self._replies[key] = _Reply(model, counts, estimate(model, counts) if cost is None else cost, cost is None)

    def settle(self, totals: dict[str, Counts]) -> None:
        """Make the sums the client's final ones for each model.

        The replies seen so far stay apart, because a long request has a higher price than several short ones.
        """
        seen, self._replies = self._replies, {}
        for model, total in totals.items():
            own = {key: reply for key, reply in seen.items() if reply.model == model}
            rest = Counts(*(whole - part for whole, part in zip(total, _sum(own.values()), strict=True)))
            if min(rest) < 0:
                own, rest = {}, total
            self._replies |= own
            self.add(f"the rest for {model}", model, rest)

    def usage(self) -> Usage:
        replies = self._replies.values()
        counts, costs = _sum(replies), [reply.cost for reply in replies if reply.cost is not None]
        if len(costs) < len(replies):
            return Usage(None, counts.input, counts.output)
        return Usage(round(sum(costs), 8), counts.input, counts.output, any(r.estimated and r.cost for r in replies))


def estimate(model: str, counts: Counts) -> float | None:
    """US dollars at list prices, or None for a model that is not known."""
    if not any(counts):
        return 0.0
    if _FREE.search(model):
        return None if model.endswith("cloud") else 0.0
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=counts.input,
        output_tokens=counts.output,
        cache_read_tokens=counts.cache_read,
        cache_write_tokens=counts.cache_write,
        cache_write_1h_tokens=counts.cache_write_1h,
    )
    for provider, sold_as in _listings(model.partition("[")[0]):
        for name in _itself_and_forerunners(sold_as):
            with suppress(LookupError, ValueError):
                return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price)
    return None


def _listings(model: str) -> Iterator[tuple[str | None, str]]:
    """Where a price may be listed: by whoever serves the model, and else by its maker."""
    name = model.rpartition("/")[2]
    if model.startswith("openrouter/"):
        yield "openrouter", model.partition("/")[2]
    if region := _BEDROCK.match(name):
        yield "aws", name
        name = re.sub(r"-v\d+(:\d+)?$", "", name[region.end() :])
    yield None, name


def _itself_and_forerunners(name: str) -> Iterator[str]:
    """List a model and its earlier versions.

    A client's default model is often newer than the price list, so 5.6 may be priced as 5.5, and so on to 5.
    """
    yield name
    if version := _VERSION.search(name):
        major, separator, minor = version.groups()
        for earlier in (*(f"{major}{separator}{number}" for number in reversed(range(int(minor)))), major):
            yield name[: version.start()] + earlier + name[version.end() :]


def _sum(replies: Iterable[_Reply]) -> Counts:
    return Counts(*map(sum, zip(Counts(0, 0), *(reply.counts for reply in replies), strict=True)))
