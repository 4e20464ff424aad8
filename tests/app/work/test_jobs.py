"""How a job ends, and how it goes on after a fault."""

from datetime import timedelta

import pytest
from django.utils import timezone

from retrieval.errors import UserError
from retrieval.management.terminal import progress_bar
from retrieval.models import Job
from retrieval.work import foreground, jobs, leases
from retrieval.work.queues import Queue


@pytest.fixture
def job(monkeypatch):
    monkeypatch.setitem(jobs.KINDS, "test", jobs.Kind(reporting))
    return jobs.start("test", None, size=1)


def run(handler, **options):
    jobs.register("test")(handler)
    jobs.run(Job.objects.earliest("id").pk, **options)
    return Job.objects.get()


def raising(error):
    def handler(job, progress):
        raise error

    return handler


def reporting(job, progress):
    progress(1, 2)
    return "finished"


def test_a_job_keeps_its_result_and_is_run_once(job):
    done = run(reporting)
    assert (done.state, done.result, done.done, done.total) == ("done", "finished", 2, 2)
    assert not jobs.run(job.pk)


def test_the_same_job_is_not_queued_twice(job):
    assert jobs.start("test", None, size=1) == job
    assert jobs.start("test", None, size=2) != job


@pytest.mark.parametrize(
    ("error", "told"), [(UserError("Too few."), "Too few."), (ValueError("odd"), "ValueError: odd")]
)
def test_a_job_that_fails_says_why(job, error, told):
    failed = run(raising(error))
    assert (failed.state, failed.error) == ("failed", told)


def test_after_an_outage_a_job_rests_behind_the_others_and_is_not_blamed(job, monkeypatch):
    monkeypatch.setattr(leases, "RETRY_DELAY", timedelta(hours=1))
    later = jobs.start("test", None, size=2)
    with pytest.raises(OSError, match="away"):
        run(raising(OSError("away")))
    job.refresh_from_db()
    assert (job.is_open, job.attempts) == (True, 0)
    assert list(jobs.waiting(Queue.JOBS)) == [later]


def test_a_stopping_worker_leaves_its_job_to_the_next(job):
    assert run(reporting, stopping=lambda: True).is_open
    assert run(reporting).state == "done"


def test_a_cancelled_job_stops_at_its_next_report(job):
    def handler(job, progress):
        jobs.close(job, Job.State.CANCELLED)
        progress(1, 2)
        pytest.fail("It went on.")

    assert run(handler).state == "cancelled"


@pytest.mark.parametrize("ending", [reporting, lambda *_: "stale", raising(UserError("stale"))])
def test_a_job_that_went_to_another_worker_is_left_alone(job, ending):
    end = timezone.now() + timedelta(hours=1)

    def handler(job, progress):
        Job.objects.update(leased_until=end, attempts=2)
        return ending(job, progress)

    left = run(handler)
    assert (left.state, left.result, left.done, left.leased_until, left.attempts) == (
        "running",
        None,
        0,
        end,
        2,
    )


@pytest.mark.parametrize(
    ("deaths", "state"), [(leases.MAX_ATTEMPTS - 1, "done"), (leases.MAX_ATTEMPTS, "failed")]
)
def test_a_job_is_begun_again_after_its_worker_died_but_not_for_ever(job, deaths, state):
    Job.objects.update(state=Job.State.RUNNING, attempts=deaths)
    assert run(reporting).state == state


@pytest.mark.django_db(transaction=True)
def test_a_job_that_fails_in_a_command_is_not_left_for_a_worker(job):
    jobs.register("test")(raising(PermissionError("not yours")))
    with pytest.raises(PermissionError):
        foreground.run_job(job, "Testing", progress_bar)
    assert Job.objects.values_list("state", "error").get() == ("failed", "not yours")
