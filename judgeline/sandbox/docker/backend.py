"""The entry point of the `docker` and `gvisor` back ends.

A run's `Shape` is what Docker must know in advance. The `WarmPool` keeps a `WarmContainer` of that
shape, whose process 1, the launcher's shim, waits on a socket. The run's files go into its
`StagingFolder`, the shim starts and times the program, and an `Audit` checks that against the
cgroup. The engine only creates, starts and removes containers. No byte of a run passes through it.
"""

import secrets
from contextlib import ExitStack

from judgeline.errors import HostError, InfrastructureError
from judgeline.model.settings import JudgeSettings
from judgeline.sandbox.docker.container import DockerContainer
from judgeline.sandbox.docker.engine import Engine, check_own_image, ensure_image
from judgeline.sandbox.docker.folder import SandboxFolder
from judgeline.sandbox.docker.pool import WarmPool
from judgeline.sandbox.docker.runtimes import RUNTIMES, check_engine, users_of_engine
from judgeline.sandbox.docker.shape import Shape, shape_of
from judgeline.sandbox.docker.warm_container import WarmContainer
from judgeline.sandbox.interface import Container, RunSpec
from judgeline.sandbox.wire import launcher_path


class DockerSandbox:
    warnings: tuple[str, ...] = ()
    """There are never any warnings, since an engine that cannot enforce a limit is refused."""
    loose_limits: tuple[str, ...] = ()
    shares_pipes = False

    def __init__(self, backend: str, settings: JudgeSettings, *, owner: str = "") -> None:
        self._launcher = launcher_path(settings)
        self._runtime = RUNTIMES[backend]
        self._engine = Engine(settings.docker_host)
        with self._engine.client() as client:
            info = client.info()
        check_engine(self._runtime, info)
        self._users = users_of_engine(info)
        self.isolation = f"{backend}/cgroup-v{info.get('CgroupVersion', 1)}"
        self._closed = False
        with ExitStack() as held:
            self._folder = SandboxFolder(settings.cache, owner)
            held.callback(self._folder.close)
            self._folder.sweep(self._engine)
            self._pool = WarmPool(self._make)
            held.callback(self._pool.close)
            self._held = held.pop_all()

    def start(self, spec: RunSpec) -> Container:
        if self._closed:
            raise InfrastructureError("sandbox_failed", "The sandbox is closed.")
        try:
            warm = self._pool.take(shape_of(spec), quiet=spec.held)
            try:
                return DockerContainer(spec, warm, self._pool.discard)
            except BaseException:
                self._pool.discard(warm)
                raise
        except FileNotFoundError as error:
            message = f"The sandbox cannot start a run: {error}"
            raise InfrastructureError("sandbox_failed", message) from error
        except OSError as error:
            raise HostError("sandbox_failed", f"The sandbox cannot start a run: {error}") from error

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _make(self, shape: Shape) -> WarmContainer:
        # The image is checked each time, since `docker image prune` may remove it at any moment.
        if shape.image:
            check_own_image(self._engine, shape.image)
        image = shape.image or ensure_image(self._engine)
        user = secrets.choice(self._users)
        return WarmContainer(
            self._engine, self._folder, self._runtime, self._launcher, image, shape, user
        )
