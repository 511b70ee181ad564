"""Ports by alias, for the servers, rulesets and patterns."""

import os
from collections.abc import Callable
from typing import Self

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config, load_config
from synapse_decisions.core.closing import Closing
from synapse_decisions.core.locks import Lock
from synapse_decisions.judging.fit import Fit
from synapse_decisions.judging.shipped import load_fit
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.providers.registry import Transport


class PortPool(Closing):
    """Opens each port when it is first needed, and keeps it warm. It is safe to share between threads."""

    def __init__(
        self,
        config: Config,
        environment: Environment,
        *,
        fit: Fit | None = None,
        view: Callable[[DecisionPort], DecisionPort] = lambda port: port,
        transport: Transport = None,
    ) -> None:
        """`view` is applied to each port as it opens."""
        self.config, self.fit, self._view = config, fit, view
        self._environment, self._transport = environment, transport
        self._ports: dict[str, DecisionPort] = {}
        self._lock = Lock()

    @classmethod
    def open(
        cls,
        *,
        calibration: str | os.PathLike[str] | None = None,
        offline: bool = False,
        workspace: str | os.PathLike[str] | None = None,
    ) -> Self:
        environment = Environment.read(offline=offline, workspace=workspace)
        return cls(load_config(environment), environment, fit=load_fit(calibration) if calibration else None)

    def port(self, alias: str) -> DecisionPort:
        with self._lock:
            if alias not in self._ports:
                port = DecisionPort.of(alias, self.config, self._environment, self._transport)
                self._ports[alias] = self._view(port.using(calibration=self.fit))
            return self._ports[alias]

    def close(self) -> None:
        with self._lock:
            while self._ports:
                self._ports.popitem()[1].close()
