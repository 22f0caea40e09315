"""What a command acts on: the checkout of `--repo`, or the stack of `--stack`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from unittest.mock import patch

import boto3

from feedback_sweep.homes import CHECKOUT_VARIABLE
from feedback_sweep.homes.checkout import alive, checkout_table
from feedback_sweep.model.errors import ConfigError
from feedback_sweep.model.report import Report
from feedback_sweep.repository.git import Git, GitFailed
from feedback_sweep.storage.dynamodb import DynamoTable
from feedback_sweep.storage.table import Table
from feedback_sweep_cli import progress
from feedback_sweep_cli.engine.embedded import embedded_engine
from feedback_sweep_cli.execution import SWEEP_MACHINE, execute, execution_name


class Target(Protocol):
    def table(self) -> Table: ...

    def sweep(self, tokens: list[str]) -> Report: ...


@dataclass(frozen=True)
class CheckoutTarget:
    root: Path

    @classmethod
    def containing(cls, directory: Path) -> "CheckoutTarget":
        try:
            return cls(Path(Git(directory).run("rev-parse", "--show-toplevel")).resolve())
        except GitFailed as error:
            raise ConfigError(f"{directory} is not in a git checkout ({error}). Name one with --repo") from None

    def table(self) -> Table:
        return checkout_table(self.root)

    def sweep(self, tokens: list[str]) -> Report:
        progress.say(f"Starting the state machine in {self.root}")
        name = execution_name()
        with (
            patch.dict(os.environ, {CHECKOUT_VARIABLE: str(self.root)}),
            embedded_engine(SWEEP_MACHINE, progress.show_phase) as engine,
            alive(self.root, engine.execution_arn(name)),
        ):
            return execute(engine.client, engine.state_machine_arn, name, {"args": tokens})


@dataclass(frozen=True)
class StackTarget:
    outputs: dict[str, str]

    @classmethod
    def named(cls, name: str) -> "StackTarget":
        stack = boto3.client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
        outputs = {each["OutputKey"]: each["OutputValue"] for each in stack.get("Outputs", [])}
        if not {"StateMachineArn", "TableName", "Repository"} <= outputs.keys():
            raise ConfigError(f"{name} is not a deployed Feedback Sweep stack")
        return cls(outputs)

    def table(self) -> Table:
        return DynamoTable(boto3.client("dynamodb"), self.outputs["TableName"], self.outputs["Repository"])

    def sweep(self, tokens: list[str]) -> Report:
        name = execution_name()
        progress.say(f"Running execution {name} for {self.outputs['Repository']}")
        return execute(
            boto3.client("stepfunctions"),
            self.outputs["StateMachineArn"],
            name,
            {"args": tokens},
            poll_seconds=2,
        )


def target_of(repo: Path | None, stack: str | None) -> Target:
    return StackTarget.named(stack) if stack else CheckoutTarget.containing(repo or Path.cwd())
