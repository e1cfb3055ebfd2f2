"""The short form of scripts/soak.py."""

from tests.support.rpc_samples import eventually
from tests.support.shell import TIMEOUT_S
from tests.support.soak import ACTS, soak, start_daemon


def test_64_clients_get_right_answers_and_leave_nothing_behind(tmp_path):
    with start_daemon(tmp_path, 3 * TIMEOUT_S) as daemon:
        daemon.metric("connections")
        threads = daemon.thread_count()
        outcome = soak(daemon, clients=64, seconds=3, think_s=0.05, seed=1)
        assert not outcome.faults, outcome.faults[0]
        assert set(outcome.acts) == {act.__name__ for act in ACTS}
        eventually(lambda: daemon.metric("running_requests") == 0)
        eventually(lambda: daemon.metric("connections") == 1)
        eventually(lambda: daemon.thread_count() <= threads)
        daemon.stop()
