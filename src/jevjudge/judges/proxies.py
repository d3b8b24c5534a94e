"""The proxy for a URL. aiohttp and httpx read the variables differently, so neither is left to."""

from fnmatch import fnmatch
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from jevjudge.core.errors import UsageError


def proxy_for(origin: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    target, proxies = urlsplit(origin), getproxies()
    proxy = proxies.get(target.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(target.netloc):
        return None
    entries = proxies.get("no", "").lower().replace(",", " ").split()
    if any(entry == origin or _covers(entry, target.hostname or "") for entry in entries):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    if not proxy.lower().startswith(("http://", "https://")):
        raise UsageError(
            f"the proxy for {origin} is not an HTTP proxy, and SOCKS is not supported: "
            f"set {target.scheme.upper()}_PROXY to one, or add {target.hostname} to NO_PROXY"
        )
    return proxy


def _covers(entry: str, host: str) -> bool:
    """Ranges and wildcards, which the standard library does not read in NO_PROXY."""
    try:
        return ip_address(host) in ip_network(entry, strict=False)
    except ValueError:
        return "*" in entry and fnmatch(host, entry)
