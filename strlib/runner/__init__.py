"""Run notebooks with papermill: plan the jobs, execute the changed ones, collect and report."""
