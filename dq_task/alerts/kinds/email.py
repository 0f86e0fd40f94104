"""Email. A password never travels in the clear unless the URL says `smtp+plain`."""

import logging
import smtplib
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.alerts.refusals import TIMEOUT_SECONDS, UndeliveredError, no_answer
from dq_task.configuration.alerts import ChannelEntry, OwnerEntry

_MOST_BYTES = 160_000
_LOGINS = {"CRAM-MD5", "LOGIN", "PLAIN"}
"""Those that smtplib knows."""
_PORTS = {"smtps": 465, "smtp": 25, "smtp+plain": 25}

logger = logging.getLogger("dq_task")


def send(message: Message, channel: Channel) -> None:
    entry, owners = channel.filled, channel.owners_of(message)
    try:
        refused = _submit(entry, _letter(message, entry, owners))
    except smtplib.SMTPRecipientsRefused:
        raise UndeliveredError("the mail server refused every recipient") from None
    except smtplib.SMTPResponseException as error:
        what = "the login" if isinstance(error, smtplib.SMTPAuthenticationError) else "it"
        raise UndeliveredError(f"the mail server refused {what} with code {error.smtp_code}") from None
    except smtplib.SMTPNotSupportedError:
        raise UndeliveredError("the mail server offers no STARTTLS or no login; try smtps://") from None
    except ssl.SSLCertVerificationError:
        advice = "use the host that it names, and put a private authority in SSL_CERT_FILE"
        raise UndeliveredError(f"the TLS handshake failed over the server's certificate: {advice}") from None
    except ssl.SSLError:
        raise UndeliveredError("the TLS handshake failed; only a port such as 465 takes smtps://") from None
    except OSError as error:
        is_silent = isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError)
        raise no_answer() if is_silent else UndeliveredError("the connection failed") from None
    except ValueError:
        raise UndeliveredError("its URL, login or one of its addresses is not valid") from None
    if refused:  # the others have it, so it is not sent again
        logger.warning("the mail server refused %s", ", ".join(refused))


def _letter(message: Message, entry: ChannelEntry, owners: Sequence[OwnerEntry]) -> EmailMessage:
    letter = EmailMessage()
    letter["Subject"], letter["From"], letter["Date"] = message.title, entry.sender, formatdate()
    letter["To"] = ", ".join(dict.fromkeys([*entry.to, *(owner.email for owner in owners if owner.email)]))
    letter["Message-ID"] = make_msgid(domain=parseaddr(entry.sender)[1].rpartition("@")[2])
    letter.set_content(message.body(_MOST_BYTES), cte="base64")
    return letter


def _submit(entry: ChannelEntry, letter: EmailMessage) -> list[str]:
    """The recipients that were refused."""
    url = urlsplit(entry.url)
    if url.scheme not in _PORTS or not url.hostname:
        raise UndeliveredError("its URL should start with smtp://, smtps:// or smtp+plain://")
    user, password = entry.user or unquote(url.username or ""), entry.password or unquote(url.password or "")
    port, tls = url.port or _PORTS[url.scheme], ssl.create_default_context()
    with closing(
        smtplib.SMTP_SSL(url.hostname, port, timeout=TIMEOUT_SECONDS, context=tls)
        if url.scheme == "smtps"
        else smtplib.SMTP(url.hostname, port, timeout=TIMEOUT_SECONDS)
    ) as server:
        server.ehlo_or_helo_if_needed()
        if url.scheme == "smtp" and (password or server.has_extn("starttls")):
            server.starttls(context=tls)
        if password:
            _log_in(server, user or parseaddr(entry.sender)[1], password)
        refused = server.send_message(letter)
        with suppress(OSError):  # the letter is already accepted
            server.quit()
    return list(refused)


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    server.ehlo_or_helo_if_needed()  # STARTTLS has made it forget what the server offers
    offered = set(server.esmtp_features.get("auth", "").upper().split())
    if offered and not offered & _LOGINS:
        raise UndeliveredError(f"the mail server takes none of these logins: {', '.join(sorted(_LOGINS))}")
    server.login(user, password)
