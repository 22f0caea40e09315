"""A deployed stack: DynamoDB, Secrets Manager and GitHub's API."""

import json
import threading
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel

from feedback_sweep.credentials import Credentials
from feedback_sweep.homes.base import BaseHome
from feedback_sweep.model.cascade import LOCAL_FILE
from feedback_sweep.model.errors import Unavailable
from feedback_sweep.model.run import Execution
from feedback_sweep.ports import Repository
from feedback_sweep.storage.dynamodb import DynamoTable

_CLIENT_CONFIG = Config(connect_timeout=5, read_timeout=15, retries={"mode": "standard", "max_attempts": 4})
_CREATING_CLIENT = threading.Lock()


class StackSettings(BaseModel, frozen=True, alias_generator=str.upper):
    """The functions' environment, as `template.yaml` sets it."""

    sweep_stack: str
    sweep_table: str
    sweep_secret: str
    sweep_repository: str


@cache
def aws_client(service: Any) -> Any:
    """Kept for the life of the process. boto3's clients are thread-safe, but creating one is not."""
    with _CREATING_CLIENT:
        return boto3.client(service, config=_CLIENT_CONFIG)


class StackHome(BaseHome):
    def __init__(self, environment: Mapping[str, str], execution: Execution) -> None:
        self._settings = StackSettings.model_validate(dict(environment))
        self._table = DynamoTable(aws_client("dynamodb"), self._settings.sweep_table, self._settings.sweep_repository)
        super().__init__(self._table, execution, host="aws")
        self.stack = self._settings.sweep_stack

    @cached_property
    def credentials(self) -> Credentials:
        try:
            secret = aws_client("secretsmanager").get_secret_value(SecretId=self._settings.sweep_secret)
            return Credentials.read(dict(json.loads(secret["SecretString"])))
        except (BotoCoreError, ClientError) as error:
            raise Unavailable(f"the stack's secret could not be read ({type(error).__name__})") from None
        except (KeyError, TypeError, ValueError):
            raise Unavailable("the stack's secret must be a JSON object of names and values") from None

    @cached_property
    def repository(self) -> Repository:
        from feedback_sweep.github_api import GitHubApi
        from feedback_sweep.repository.github import GitHubRepository

        return GitHubRepository(GitHubApi(self.credentials, self._settings.sweep_repository))

    def local_config(self) -> bytes | None:
        row = self._table.get([LOCAL_FILE]).get(LOCAL_FILE)
        return str(row["text"]).encode() if row else None

    def has_ended(self, execution: str) -> bool:
        try:
            status = aws_client("stepfunctions").describe_execution(executionArn=execution)["status"]
        except (BotoCoreError, ClientError):
            return False  # Not knowing is no proof, so the TTL decides.
        return status in ("SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED")
