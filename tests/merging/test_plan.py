"""The plan, with no git: a tree is the set of the patches in it."""

from hypothesis import given
from hypothesis import strategies as st

from treadle.git.objects import Merged
from treadle.git.repo import Logged
from treadle.stack.patches import Patch
from treadle.stack.plan import Hold, Stack, Unit, plan

SENT_BACK = Hold("sent_back", "", only_from_merging=True)


class Trees:
    def __init__(self, clashing=(), built_on=None):
        self.clashing, self.built_on, self.applied = clashing, built_on or {}, 0

    def start(self):
        return "base"

    def apply(self, patch, tree):
        self.applied += 1
        lacks = patch.commit in self.built_on and self.built_on[patch.commit] not in tree.split()
        return Merged(f"{tree} {patch.commit}", ["shared"] if lacks or patch.commit in self.clashing else [])

    def clashes_with_base(self, patch, paths):
        return patch.commit in self.clashing


def stack_of(commits, whole=None, misfits=None, **terms):
    """A commit such as `a2` is the second of task `a`."""
    patches = [Patch(Logged(name, ["parent"], ""), [], frozenset(["shared"]), (name[0],)) for name in commits.split()]
    names = dict.fromkeys([*(patch.units[0] for patch in patches), *terms])
    units = {name: Unit(name, name, "task", **terms.get(name, {})) for name in names}
    return Stack("main", "base", "tip", patches, units, whole, misfits or {})


def outcome(planned):
    return planned.tree, {name: hold.reason for name, hold in planned.withheld.items()}


def test_a_branch_that_merges_cleanly_goes_in_as_it_is():
    trees = Trees()
    planned = plan(stack_of("a1 b1", whole="merged"), trees, to_merge=True)
    assert (planned.tree, planned.steps, planned.taken, trees.applied) == ("merged", None, ["a", "b"], 0)


def test_a_conflict_in_a_later_commit_takes_out_the_whole_work_and_what_comes_after_it():
    stack = stack_of("a1 b1 c1 a2 d1", b={"after": ("a",)})
    assert outcome(plan(stack, Trees(["a2"]), to_merge=True)) == ("base c1 d1", {"a": "conflict", "b": "after"})


def test_work_that_is_sent_back_stays_on_the_branch_and_out_of_the_base():
    stack = stack_of("a1 b1 c1", whole="merged", a={"hold": SENT_BACK}, b={"after": ("a",)})
    assert outcome(plan(stack, Trees(), to_merge=True)) == ("base c1", {"a": "sent_back", "b": "after"})
    assert outcome(plan(stack, Trees(), to_merge=False)) == ("merged", {})


def test_work_that_builds_on_withheld_lines_waits_for_them():
    planned = plan(stack_of("a1 b1"), Trees(["a1"], built_on={"b1": "a1"}), to_merge=True)
    assert (planned.withheld["b"].reason, planned.withheld["b"].rests_on) == ("after", "a")


def test_a_tree_that_has_failed_its_checks_is_not_planned_again():
    stack = stack_of("a1 b1 c1", whole="merged", misfits={"base a1 b1": "it fails"})
    assert outcome(plan(stack, Trees(), to_merge=True)) == ("base a1 c1", {"b": "conflict"})


def test_leaving_out_work_does_not_hide_why_it_is_withheld():
    stack, left = stack_of("a1 b1", a={"hold": SENT_BACK}), dict.fromkeys("ab", Hold("left", ""))
    assert outcome(plan(stack, Trees(), to_merge=True, left_out=left)) == ("base", {"a": "sent_back", "b": "left"})


@given(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=12), st.data())
def test_work_goes_whole_in_order_and_never_without_what_it_needs(owners, data):
    commits, some = (
        [f"{name}{place}" for place, name in enumerate(owners)],
        st.lists(st.sampled_from(owners), max_size=2),
    )
    holds = st.sampled_from([None, None, None, SENT_BACK])
    terms = {name: {"after": tuple(data.draw(some)), "hold": data.draw(holds)} for name in dict.fromkeys(owners)}
    clashing = data.draw(st.lists(st.sampled_from(commits), max_size=2))
    planned = plan(stack_of(" ".join(commits), **terms), Trees(clashing), to_merge=True)
    taken = set(planned.taken)
    assert planned.tree.split() == ["base", *(commit for commit in commits if commit[0] in taken)]
    assert taken.isdisjoint(planned.withheld) and taken | set(planned.withheld) == set(owners)
    for name in set(owners):
        has_fault = terms[name]["hold"] or any(commit[0] == name for commit in clashing)
        if has_fault or not taken.issuperset(terms[name]["after"]):
            assert name not in taken
        elif name not in taken:
            assert planned.withheld[name].rests_on in planned.withheld
