"""Tasks an hour with many workers, as a multiple of one worker's."""

from harness import AGENT, CHECK, TREADLE, measure, repository, require_landed, scratch

TASKS_EACH = 5


def seconds_a_task(workers: int, agent_sleeps: int, check_sleeps: int) -> float:
    """The whole command is timed, start-up and the check of the base included."""
    tasks = workers * TASKS_EACH
    keys = {"agent": f"sleep {agent_sleeps}; {AGENT}", "check": f"sleep {check_sleeps}; {CHECK}", "parallel": workers}
    with scratch() as folder:
        root = repository(folder / "project", todo=tasks, **keys)
        seconds = measure(root, TREADLE, "run").seconds
        require_landed(root, tasks)
    return seconds / tasks


def main() -> None:
    for workers, agent, check in ((16, 5, 0), (8, 3, 3)):
        gain = seconds_a_task(1, agent, check) / seconds_a_task(workers, agent, check)
        print(f"parallel: {workers}, agent {agent} s, check {check} s: {gain:.1f} times one worker")


if __name__ == "__main__":
    main()
