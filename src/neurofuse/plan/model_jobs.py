"""What the jobs that freeze a cohort's models are told."""

from neurofuse.plan.task_jobs import TaskJobs


class ModelJobs(TaskJobs):
    pass
