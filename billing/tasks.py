from billing.penalties.services import work_on_penalties
from billing.runs.mailing import make_print_file
from billing.runs.work import work_on_run
from stormwater.core import jobs
from stormwater.core.roles import Permission

jobs.handler("billing_run", Permission.RUN_BILLING)(work_on_run)
jobs.handler("penalties", Permission.KEEP_ACCOUNTS)(work_on_penalties)
jobs.handler("print_file", Permission.RUN_BILLING)(make_print_file)
