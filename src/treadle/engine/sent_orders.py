"""The orders that are out. Each has a ref here until its ref on the remote is gone, so none is forgotten in a crash."""

import threading

from treadle.git.repo import Repo
from treadle.model.attempt import Order
from treadle.remote import packing
from treadle.remote.exchange import Exchange, ref_of
from treadle.workspace.pool import WorkspacePool


class SentOrders:
    def __init__(self, pool: WorkspacePool, exchange: Exchange) -> None:
        self.exchange = exchange
        self._repo: Repo = pool.repo
        self._loop = pool.loop
        self._packer = packing.Packer(pool)
        self._prefix = pool.loop.kept_ref("sent/")
        self._finished: list[str] = []
        self._lock = threading.Lock()

    def sent(self) -> dict[str, str]:
        """The commit of each attempt's order."""
        return {ref.removeprefix(self._prefix): commit for ref, commit in self._repo.refs(self._prefix).items()}

    def send(self, order: Order) -> str:
        with self._lock:
            finished, self._finished = self._finished, []
        commit = self._packer.pack(order)
        self._repo.set_refs({self._prefix + order.id: commit})
        # Old refs go on the same trip. That saves one, and until then they tell git what the remote has already.
        self.exchange.put(self.ref(order.id), commit, dropping=[self.ref(attempt) for attempt in finished])
        self._forget(finished)
        return commit

    def finish(self, attempt: str) -> None:
        with self._lock:
            self._finished.append(attempt)

    def withdraw(self, attempts: list[str]) -> None:
        """Withdraw these orders. From now on, the remote refuses what their workers send."""
        if self.exchange.drop([self.ref(attempt) for attempt in attempts]):
            self._forget(attempts)

    def close(self) -> None:
        self.withdraw(self._finished)

    def ref(self, attempt: str) -> str:
        return ref_of(self._loop.name, attempt)

    def _forget(self, attempts: list[str]) -> None:
        if attempts:
            self._repo.set_refs({self._prefix + attempt: None for attempt in attempts})
