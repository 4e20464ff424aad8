"""Who is at the far end of a request."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """The client's IP address. Each of our proxies appends to X-Forwarded-For; the rest is not trusted."""
    peer = request.META.get("REMOTE_ADDR", "")
    chain = [*request.headers.get("X-Forwarded-For", "").split(","), peer]
    try:
        return str(ip_address(chain[-1 - settings.PROXIES].strip().partition("%")[0]))
    except (IndexError, ValueError):
        return str(peer)
