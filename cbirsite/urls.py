from django.urls import include, path

from retrieval.admin import site
from retrieval.api.routes import urls as api_urls

urlpatterns = [
    path("", include("retrieval.views.urls")),
    path("api/v1/", api_urls),
    path("admin/", site.urls),
]

handler400 = "cbirsite.admission.bad_request"
handler403 = "retrieval.views.errors.forbidden"
handler404 = "retrieval.views.errors.not_found"
handler500 = "retrieval.views.errors.server_error"
