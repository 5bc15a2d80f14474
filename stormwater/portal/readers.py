from parcels.cases.models import Case
from stormwater.core import casefiles, clock
from stormwater.core.models import Attachment, Letter, User
from stormwater.portal.holdings import holding_of_case, holdings


@casefiles.admit
def customers(user: User, paper: Attachment | Letter) -> bool:
    """All that is on their own cases, and the letters that were sent to them. Not the parcel's own attachments."""
    if case := Case.objects.filter(case_file=paper.case_file_id).first():
        return holding_of_case(user, case, clock.today()) is not None
    return any(
        paper in held.letters for held in holdings(clock.today(), user=user, parcel__case_file=paper.case_file_id)
    )
