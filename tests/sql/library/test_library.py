"""Each module gives the rows in recorded/MODULE.txt, which are Perfetto's.

A section's title starts with the name of its trace.
"""

from pathlib import Path

import pytest

from tests.sql.library.phone_traces import APP, OTHER, TRACES
from tests.support.recorded import sections_of
from tests.support.shell import query, run

RECORDED = [
    pytest.param(path.stem, title.split(":")[0], sql, rows, id=f"{path.stem}, {title}")
    for path in sorted(Path(__file__).with_name("recorded").glob("*.txt"))
    for title, (sql, rows) in sections_of(path).items()
]


@pytest.mark.parametrize(("module", "trace", "sql", "rows"), RECORDED)
def test_rows_are_those_recorded_from_perfetto(module, trace, sql, rows, tmp_path):
    (tmp_path / "trace").write_bytes(TRACES[trace])
    done = run("-Q", f"INCLUDE PERFETTO MODULE {module}; {sql}", tmp_path / "trace")
    assert done.stdout.decode().strip() == rows, done.stderr.decode()


def test_a_frame_with_no_actual_timeline_keeps_to_its_own_process():
    """Perfetto has no upid for these, and mixes in the times of other processes' frames."""
    sql = """INCLUDE PERFETTO MODULE android.frames.timeline;
        SELECT frame_id, ts, dur, pid FROM android_frames JOIN process USING (upid)
        WHERE actual_frame_timeline_count = 0 ORDER BY ts"""
    assert query(TRACES["frames"], sql).rows == [(11, 12, 4, OTHER), (13, 40, 18, APP)]
