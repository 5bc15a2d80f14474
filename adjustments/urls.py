from django.urls import path

from adjustments import views

urlpatterns = [path("parcels/<int:pk>/multiplier/", views.review_multiplier, name="parcel_multiplier")]
