from farm.driving.campaign.loading import load_campaign
from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.relay import MonitorRelay, deliver


def test_one_writers_success_does_not_hide_anothers_failure():
    campaign, now = load_campaign({"tools": {"r": "random"}}), 0.0
    monitor, failing, sound = Monitor("builtin", lambda: now), MonitorRelay(0), MonitorRelay(1)
    monitor.job_opened("job", campaign, campaign.runs(), "out")

    def flush_age_after(*flushes):
        for relay, error in flushes:
            relay.flushed("job", error, None, None)
            deliver(relay.take(), monitor)
        return monitor.status()["jobs"][0]["flush_age_s"]

    now = 5.0
    assert flush_age_after((failing, "No space"), (sound, None)) == 5
    assert flush_age_after((failing, None)) == 0
    assert failing.take() is None
