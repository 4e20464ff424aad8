from django.urls import path

from retrieval.services.tidy import proposals

from . import pages

urlpatterns = [
    path("", pages.start, name="tidy"),
    path("copies/", pages.duplicates, name="duplicates"),
    path("groups/", pages.proposed, {"kind": proposals.GROUPS}, name="groups"),
    path("suggestions/", pages.proposed, {"kind": proposals.SUGGESTIONS}, name="suggestions"),
    path("mislabels/", pages.mislabelled, name="mislabels"),
    path("<slug:kind>/again/", pages.look_again, name="look-again"),
]
