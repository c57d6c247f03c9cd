"""What must stay off a page: credentials, and filters that name patients."""

import re
from dataclasses import replace

from nestling.data.account import Account
from nestling.data.spec import DatasetSpec
from nestling.naming import names_patients

SECRET_NAME = re.compile(r"(?i)passw|secret|credential|(?<![a-z])(token|api_?key)(?![a-z])")
URL_LOGIN, URL_QUERY = re.compile(r"://[^/\s]*@"), re.compile(r"(://[^?\s]*)\?[^\s'\"]*")


def redact(setting: str) -> str:
    """`key=value`, without what could be a credential."""
    key = setting.partition("=")[0]
    if SECRET_NAME.search(key):
        return f"{key}=***"
    return URL_QUERY.sub(r"\1", URL_LOGIN.sub("://", setting))


def hides_filter(spec: DatasetSpec, account: Account | None) -> bool:
    """Whether the filter names patients. An id may have been known by its values alone."""
    ids = account.left_out.get("ids", []) if account else []
    return any(names_patients(replace(spec, group=name)) for name in [spec.group, *ids])
