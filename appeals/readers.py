from appeals.queries import may_read
from parcels.cases.models import Case
from stormwater.core import casefiles, clock
from stormwater.core.models import Attachment, Letter, User


@casefiles.admit
def members(user: User, paper: Attachment | Letter) -> bool:
    case = Case.objects.filter(case_file=paper.case_file_id).first()
    return case is not None and may_read(user, case, clock.today())
