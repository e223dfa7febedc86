"""What the common test runners call things. A call is given by its words: `it.skip("a")` is `("it", "skip")`."""

from itertools import pairwise

Words = tuple[str, ...]

TEST_PREFIXES = {"python": ("test",), "ruby": ("test",), "go": ("Test", "Example", "Fuzz"), "bats": ("",)}
TITLED_LANGUAGES = ("javascript", "typescript", "ruby", "kotlin")
TEST_MARKS = {"test", "rstest", "Test", "ParameterizedTest", "RepeatedTest"}
OFF_MARKS = {"skip", "xfail", "expectedFailure", "ignore", "Disabled", "Ignore"}
EXPECTED_OUTPUT = ("// Output:", "// Unordered output:")  # of an example in Go

_TESTS = {"it", "test", "specify", "scenario"}
_GROUPS = {"describe", "context", "suite", "feature"}
_NAMESPACES = {"t", "Deno", "RSpec"}
_OFF = {"skip", "todo", "failing", "fails", "fixme"}
_MODIFIERS = {*_OFF, "only", "each", "for", "concurrent", "sequential", "serial", "skipIf", "runIf", "if", "cb", "prop"}

_ASSERTING_WORDS = {"expect", "raises", "warns", "throws", "rejects", "unwrap", "deprecated_call", "doesNotThrow"}
_ASSERTING_PREFIXES = ("refute", "must_", "wont_", "expect_", "expectType", "unwrap_")
_COMPARISONS = {"ok", "is", "eq", "same", "match"}
_FAILING_WORDS = {"fail", "flunk", "panic", "is_expected"}
_ASSERTING_OBJECTS = {"require", "cy", "t", "self", "this"}
_HARMLESS_METHODS = {"Parallel", "Helper", "Log", "Logf", "Skip", "Skipf", "SkipNow"}
_RUNNERS_NAMES = {"t", "self", "this", "pytest", "unittest", "len", "eq", "be"}
_ASKING_FOR_NAMES = {"callable", "hasattr", "inspect", "isfunction", "isclass", "ismethod", "dir", "respond_to"}

_RUNNER_MODULES = ("assert", "expect", "test", "jest", "chai", "should", "mocha")
_HELPER_MODULES = ("test", "helper", "util", "common", "support", "setup")


def declares_test(words: Words) -> bool:
    return _declares(words, _TESTS)


def declares_group(words: Words) -> bool:
    return _declares(words[1:] if words[:2] == ("test", "describe") else words, _GROUPS)


def turns_off(words: Words) -> bool:
    """Whether this declares a test or a group that is skipped, or expected to fail."""
    is_declaration = declares_test(words) or declares_group(words)
    return is_declaration and (words[0].startswith("x") or not _OFF.isdisjoint(words))


def singles_out(words: Words) -> bool:
    """Whether this declares the only test or group that is to run."""
    is_declaration = declares_test(words) or declares_group(words)
    return is_declaration and ("only" in words or words[0] in ("fit", "fdescribe"))


def asserts(words: Words) -> bool:
    """Whether this call can object to what it is given."""
    if not words:
        return False
    if fails(words) or words[-1] in _COMPARISONS or words[-1].lower().endswith(("equal", "equals")):
        return True
    if len(words) == 2 and words[0] in _ASSERTING_OBJECTS:
        return words[1] not in _HARMLESS_METHODS
    return any(map(_is_asserting_word, words))


def fails(words: Words) -> bool:
    """Whether this call can fail a test even if it is given nothing but constants."""
    if len(words) > 1 and words[-1].startswith(("Error", "Fatal", "Fail")):
        return True
    return any(word in _FAILING_WORDS or word.startswith("should") or "snapshot" in word.lower() for word in words)


def denies_existence(tokens: Words) -> bool:
    """Whether a test that asks for a name expects it to be missing."""
    return ("not", "hasattr") in pairwise(tokens) or not {"assertFalse", "not_to", '"undefined"'}.isdisjoint(tokens)


def is_runners_name(name: str) -> bool:
    """Whether a name belongs to the means of testing, and so is not what is tested."""
    is_listed = name in _RUNNERS_NAMES or name in _ASKING_FOR_NAMES or name in _TESTS
    return is_listed or _is_asserting_word(name) or name.lower().endswith("equal")


def is_runner_module(module: str) -> bool:
    is_named_so = any(word in module.lower() for word in _RUNNER_MODULES) or module in ("ava", "tap", "tape", "uvu")
    return is_named_so and not module.startswith((".", "test"))


def is_helper_module(module: str) -> bool:
    """Whether what tests import from here may assert on their behalf."""
    is_named_so = module == "." or any(word in module.lower() for word in _HELPER_MODULES)
    return is_named_so and not is_runner_module(module)


def _is_asserting_word(word: str) -> bool:
    return "assert" in word.lower() or word in _ASSERTING_WORDS or word.startswith(_ASSERTING_PREFIXES)


def _declares(words: Words, heads: set[str]) -> bool:
    if words and words[0] in _NAMESPACES:
        words = words[1:]
    if not words or not _MODIFIERS.issuperset(words[1:]):
        return False
    return words[0] in heads or (words[0][0] in "xf" and words[0][1:] in heads)
