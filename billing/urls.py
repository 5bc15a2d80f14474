from django.urls import path

from billing.rates import views as rates
from billing.rates.models import RateSchedule, SpecialCharge
from billing.reports import views as reports
from billing.runs import bill_views
from billing.runs import views as runs

urlpatterns = [
    path("rates/", rates.overview, name="rates"),
    path("rates/new/", rates.edit_schedule, name="rate_add"),
    path("rates/<int:pk>/", rates.schedule, name="rate"),
    path("rates/<int:pk>/pdf/", rates.schedule_pdf, name="rate_pdf"),
    path("rates/<int:pk>/correct/", rates.edit_schedule, name="rate_correct"),
    path("rates/<int:pk>/void/", rates.void, {"model": RateSchedule}, name="rate_void"),
    path("special-charges/new/", rates.edit_special_charge, name="special_charge_add"),
    path("special-charges/<int:pk>/", rates.special_charge, name="special_charge"),
    path("special-charges/<int:pk>/correct/", rates.edit_special_charge, name="special_charge_correct"),
    path("special-charges/<int:pk>/void/", rates.void, {"model": SpecialCharge}, name="special_charge_void"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.start, name="run_start"),
    path("runs/<int:pk>/", runs.detail, name="run"),
    path("runs/<int:pk>/register/", runs.run_register, name="run_register"),
    path("runs/<int:pk>/refresh/", runs.refresh, name="run_refresh"),
    path("runs/<int:pk>/approve/", runs.approve, name="run_approve"),
    path("runs/<int:pk>/cancel/", runs.cancel, name="run_cancel"),
    path("runs/<int:pk>/mail/", runs.mail, name="run_mail"),
    path("mailings/<int:pk>/withdraw/", runs.withdraw, name="mailing_withdraw"),
    path("mailings/<int:pk>/print/", runs.make_print_file, name="mailing_print"),
    path("mailings/<int:pk>/pdf/", runs.print_file, name="mailing_pdf"),
    path("mailings/<int:pk>/export/", runs.export_file, name="mailing_export"),
    path("bills/<int:pk>/", bill_views.bill, name="bill"),
    path("bills/<int:pk>/pdf/", bill_views.bill_pdf, name="bill_pdf"),
    path("reports/", reports.report_list, name="reports"),
    path("reports/<slug:name>/", reports.report, name="report"),
    path("books/", reports.books, name="books"),
]
