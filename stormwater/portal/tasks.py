from stormwater.core import jobs
from stormwater.core.roles import Permission
from stormwater.portal.copies import send_copy

jobs.handler("copy", Permission.ADMINISTER)(send_copy)
