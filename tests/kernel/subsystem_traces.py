"""Traces of the kernel's subsystem events, written by name with the help of the catalog."""

import re

from tests.support.protobuf import Value, trace
from tests.support.shell import ROOT

ENTRY = re.compile(r'\{(\d+), "(\w+)",((?:\s*"[^"]*")+)\}')
CATALOG = {
    name: (int(number), [field.split(":")[0] for field in re.sub(r'"\s*"|"', "", fields).split()])
    for path in (ROOT / "core/import/proto/ftrace/catalog").glob("*.c")
    for number, name, fields in ENTRY.findall(path.read_text())
}
Event = tuple[int, int, int, dict[int, Value]]


def event(name: str, /, on: int = 0, tid: int = 7, **fields: Value) -> Event:
    """An event of thread `tid` on CPU `on`."""
    number, names = CATALOG[name]
    return on, tid, number, {names.index(key) + 1: value for key, value in fields.items()}


def recording(*events: Event, machine: str | None = None, extra: Value = None) -> bytes:
    """The events come 10 ns apart. Symbols 1 and 2 are known."""
    symbols: Value = {26: [{1: 1, 2: "flush_work"}, {1: 2, 2: "tick"}]}
    packets: list[Value] = [
        {45: {1: {1: "Linux", 3: "6.1.0", 4: machine}}, 10: 1, 13: 1, 12: symbols}
    ]
    for i, (cpu, tid, number, fields) in enumerate(events, 1):
        packets.append({10: 1, 1: {1: cpu, 2: {1: 10 * i, 2: tid, number: fields}, 11: extra}})
    return trace(*packets)


def step(action: str, val: int, start: int) -> Event:
    return event("suspend_resume", action=action, val=val, start=start)


def socket(skaddr: int, newstate: int, protocol: int = 6) -> Event:
    ports = {"sport": 40000, "dport": 443}
    return event(
        "inet_sock_set_state",
        skaddr=skaddr,
        newstate=newstate,
        protocol=protocol,
        family=2,
        **ports,
    )


def callback(device: str, pm_ops: str, message: int) -> Event:
    return event(
        "device_pm_callback_start", device=device, driver="usb", pm_ops=pm_ops, event=message
    )


def fence(stage: str, seqno: int) -> Event:
    return event(f"dma_fence_{stage}", timeline="display", context=3, seqno=seqno)


def descriptor(number: int, name: str, *fields: str) -> Value:
    """Fields whose names end with "name" are text, and the others integers."""
    listed: Value = [
        {1: key, 3: i, 5: 9 if key.endswith("name") else 3} for i, key in enumerate(fields, 1)
    ]
    return {1: number, 2: {1: name, 2: listed}}


LONG_SOURCE = "PowerManagerService.WakeLocks"
TRACES = {
    "frequencies": recording(
        event("cpu_frequency", cpu_id=1, state=1800000),
        event("cpu_frequency", state=300000),
        event("cpu_idle", cpu_id=1, state=2),
        event("cpu_idle", cpu_id=1, state=2**32 - 1),
        event("cpu_frequency_limits", cpu_id=2, min_freq=1, max_freq=9),
        event("dcvsh_freq", cpu=3, freq=5),
        event("sched_cpu_util_cfs", cpu=1, cpu_util=30, capacity=1024, nr_running=2),
        event("clock_set_rate", name="bus", state=19200000),
        event("clock_enable", name="bus", state=1),
        event("clock_disable", name="bus"),
        event("devfreq_frequency", dev_name="17000010.devfreq_mif", freq=421),
        event("devfreq_frequency", dev_name="ufs", freq=75),
        event("gpu_frequency", gpu_id=3, state=500),
        event("kgsl_gpu_frequency", gpu_id=1, gpu_freq=257),
        *[event("gpu_power_state", new_state=state) for state in (2, 1, 0, 9)],
        event("thermal_temperature", thermal_zone="skin", temp=-1500),
        event("cdev_update", type="fan", target=3),
        event("regulator_enable", name="vdd"),
        event("ipi_entry", reason="Rescheduling interrupts"),
    ),
    "interrupts": recording(
        event("irq_handler_exit", on=1, irq=5, ret=1),
        event("irq_handler_entry", irq=5, name="arch_timer"),
        event("hrtimer_expire_entry", function=2),
        event("irq_handler_entry", on=1, irq=6, name="wlan"),
        event("hrtimer_expire_exit"),
        event("irq_handler_exit", irq=5, ret=1),
        event("irq_handler_exit", on=1, irq=6, ret=2),
        event("local_timer_entry"),
        event("local_timer_exit"),
        event("softirq_entry", vec=9),
        event("softirq_exit", vec=9),
        event("softirq_entry"),
        event("hrtimer_expire_entry", on=1, function=0xFFFF0010),
    ),
    "calls": recording(
        event("workqueue_execute_start", on=2, function=1),
        *[event("kprobe_event", name="vfs_read", type=kind) for kind in (1, 3, 0, 2)],
        event("workqueue_execute_end"),
        event("workqueue_execute_start", tid=8, function=0xC0DE),
        event("funcgraph_entry", func=1),
        event("funcgraph_entry", tid=0, on=1, func=2),
        event("funcgraph_entry", tid=0, on=2, func=2),
        event("funcgraph_exit", tid=0, on=1, func=2),
        event("funcgraph_exit", func=1),
        event("signal_generate", pid=9, sig=15),
        event("signal_deliver", tid=9, sig=15),
        event("scm_call_start", x0=0x42000C02),
        event("scm_call_end"),
        event("i2c_write", adapter_nr=3),
        event("i2c_read", adapter_nr=3, msg_nr=1),
        event("i2c_result", adapter_nr=3, nr_msgs=2),
    ),
    "syscalls": recording(
        event("sys_exit", id=64, ret=1),
        event("sys_enter", id=63, args=[3, 2**63, 4096, 0, 0, 0]),
        event("sys_exit", id=63, ret=-11),
        event("sys_enter", id=64, args=[5]),
        event("print", buf="B|7|marked\n"),
        event("sys_exit", id=64, ret=11),
        event("print", buf="E|7\n"),
        event("sys_enter", id=139),
        event("sys_enter", id=-1),
        event("sys_enter", id=300),
        machine="aarch64",
    ),
    "sleep": recording(
        event("wakeup_source_deactivate", name="alarm"),
        *[event("wakeup_source_activate", name=name) for name in ("alarm", "alarm", LONG_SOURCE)],
        *[event("wakeup_source_deactivate", name="alarm")] * 2,
        step("suspend_enter", 3, 1),
        step("freeze_processes", 0, 1),
        step("thaw_processes", 0, 1),
        step("thaw_processes", 0, 0),
        step("freeze_processes", 0, 0),
        step("timekeeping_freeze", 1, 1),
        step("timekeeping_freeze", 5, 0),
        callback("1-1", "", 2),
        callback("1-2", "noirq bus ", 16),
        callback("1-3", "bus ", 3),
        event("device_pm_callback_end", device="1-1", driver="usb"),
        *[event("suspend_resume_minimal", start=start) for start in (1, 0)],
        *[event("rpm_status", name="mmc0", status=status) for status in (1, 0, 3, 2, -1)],
        event("cpuhp_enter", cpu=3, idx=90),
        event("cpuhp_exit", cpu=3),
        event("cpuhp_multi_enter", on=3, cpu=3, idx=91),
    ),
    "network": recording(
        *[event("netif_receive_skb", name=name, len=700) for name in ("eth0", "lo", "eth0")],
        *[event("net_dev_xmit", on=1, name="eth0", len=1500, rc=rc) for rc in (0, 16, 0)],
        *[event("kfree_skb", protocol=protocol) for protocol in (0x800, 0x806, 0x86DD)],
        event("tcp_retransmit_skb", sport=1, dport=2),
        event("napi_gro_receive_entry", name="eth0", len=60),
        event("napi_gro_receive_exit", ret=3),
        *[socket(0xA0, 2), socket(0xB0, 10), socket(0xA0, 1), socket(0xA0, 7)],
        *[socket(0xC0, 1, protocol=132), socket(0xB0, 13)],
    ),
    "storage": recording(
        *[event("block_io_start", dev=2049, sector=sector) for sector in (8, 64)],
        event("block_io_done", dev=2049, sector=64),
        event("ufshcd_command", tag=4, opcode=40, doorbell=0b10011),
        event("ufshcd_command", tag=5, opcode=99, group_id=17),
        event("ufshcd_command", tag=4, str_t=1),
        *[event("ufshcd_clk_gating", state=state) for state in range(5)],
        *[
            event(name, **{key: 2049 + i for i, key in enumerate(CATALOG[name][1])})
            for name in ("f2fs_iostat", "f2fs_iostat_latency")
        ],
    ),
    "graphics": recording(
        event("drm_vblank_event", crtc=1, seq=60),
        event("drm_vblank_event_delivered", crtc=1, seq=60),
        *[fence("init", seqno) for seqno in (5, 6, 7)],
        *[fence("signaled", seqno) for seqno in (4, 5)],
        *[fence(stage, 8) for stage in ("emit", "init", "wait_start", "signaled", "wait_end")],
        event("dma_fence_init", timeline="unbound", context=9, seqno=1),
        *[event("drm_sched_job", name="gfx", id=job, fence=100 + job) for job in (1, 2)],
        *[event("drm_run_job", name="gfx", id=job, fence=100 + job) for job in (1, 2)],
        *[event("drm_sched_process_job", fence=address) for address in (99, 101, 102)],
        event("drm_sched_job_queue", name="sdma", fence_context=4, fence_seqno=1),
        event("drm_sched_job_run", name="sdma", fence_context=4, fence_seqno=1),
        event("drm_sched_job_done", fence_context=4, fence_seqno=1),
    ),
    "conventions": recording(
        (0, 7, 65536, {1: ord("B"), 2: "step"}),
        (0, 7, 65536, {1: ord("I"), 2: "step"}),
        (0, 7, 65536, {1: ord("E"), 2: "step"}),
        (0, 7, 65536, {1: ord("?"), 2: "step"}),
        (0, 7, 65537, {1: 40, 2: "depth", 3: -4}),
        (0, 7, 65538, {1: 1, 2: 9}),
        (0, 7, 65539, {1: ord("B"), 2: "busy", 3: 12}),
        extra=[
            descriptor(65536, "plain", "track_event_type", "slice_name"),
            descriptor(65537, "in_process", "scope_tgid", "track_name", "counter_value"),
            descriptor(65538, "on_cpu", "scope_cpu", "counter_value"),
            descriptor(65539, "custom", "track_event_type", "slice_name", "scope_queue"),
        ],
    ),
}
