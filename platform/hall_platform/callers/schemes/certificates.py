"""Client certificates. The proxy ends TLS, which proves possession of the key, and passes the certificate on."""

from urllib.parse import unquote

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.hashes import SHA256
from django.utils import timezone
from django_scopes import scope

from hall_platform.caching import cached
from hall_platform.callers.models import Certificate
from hall_platform.callers.principals import standing_of
from hall_platform.callers.schemes.proof import Proof, Rejected


@cached
def verify(tenant_id: int, escaped_pem: str, proxy_verified: bool) -> Proof | Rejected:
    try:
        certificate = x509.load_pem_x509_certificate(unquote(escaped_pem).encode())
        names = _names(certificate)
    except (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        return Rejected("The client certificate is not URL-escaped PEM.")
    if certificate.not_valid_before_utc > timezone.now():
        return Rejected("The client certificate is not valid yet.")
    fingerprint = f"sha256:{certificate.fingerprint(SHA256()).hex()}"
    with scope(tenant=tenant_id):
        links = Certificate.objects.select_related("caller__tenant").filter(identity__in=[fingerprint, *names])
    for link in sorted(links, key=lambda link: (link.identity != fingerprint, link.pk)):
        # Anyone can put a name in a certificate, so a name counts only if a CA vouches for it.
        vouched = _issued_by(certificate, link.authority) if link.authority else proxy_verified
        if vouched or link.identity == fingerprint:
            return Proof(standing_of(link.caller, link.created_by_id), certificate.not_valid_after_utc.timestamp())
    return Rejected("The client certificate is not one of this tenant's callers.")


def _names(certificate: x509.Certificate) -> list[str]:
    try:
        held = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return []
    hosts = map(str.lower, held.get_values_for_type(x509.DNSName))
    names = [*held.get_values_for_type(x509.UniformResourceIdentifier), *hosts]
    return [name for name in names if name.isprintable() and not name.startswith("sha256:")]


def _issued_by(certificate: x509.Certificate, authorities: str) -> bool:
    for authority in x509.load_pem_x509_certificates(authorities.encode()):
        try:
            certificate.verify_directly_issued_by(authority)
        except (ValueError, TypeError, InvalidSignature):
            continue
        if authority.not_valid_after_utc > timezone.now():
            return True
    return False
