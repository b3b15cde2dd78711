"""boto3 and botocore. A client can be built, but never used."""

from __future__ import annotations

from typing import Any

from livetype.worker.rehearsal.identity import Identity
from livetype.worker.rehearsal.support import Support
from livetype.worker.words import words

_TAKE_AN_ACCOUNT = words("client resource create_client Session")
_DUMMY_ACCOUNT = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "us-east-1"}


def _with_a_dummy_account(who: Identity, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    if who.name not in _TAKE_AN_ACCOUNT:
        return args
    service = () if who.name == "Session" else args[:1] or (kwargs.get("service_name"),)
    region = kwargs.get("region_name")
    kwargs.clear()
    if who.dotted != "botocore.session.Session":
        kwargs.update(_DUMMY_ACCOUNT, **({"region_name": region} if type(region) is str else {}))
    return service


SUPPORT = Support(
    only={
        "boto3": words("client resource create_resource Session Attr Key TransferConfig"),
        "botocore": words("Config get_session Session create_client get_paginator get_waiter can_paginate"),
    },
    readable=words("botocore.client botocore.errorfactory botocore.model boto3.resources.base"),
    defuse=_with_a_dummy_account,
    # With these, boto3 makes a client without looking for credentials anywhere.
    environment={
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "livetype",
        "AWS_SECRET_ACCESS_KEY": "livetype",
        "AWS_DEFAULT_REGION": "us-east-1",
    },
)
