"""The worker queues that exist. Workers watch this list for those that they can serve."""

from contracts.topology import Route
from services.store.documents import Collection, Document


class RouteRecord(Document):
    route: Route


class Routes(Collection[RouteRecord]):
    name = "routes"
    document = RouteRecord

    async def of_stage(self, stage: str) -> list[Route]:
        return [record.route for record in await self._find({"route.stage": stage})]
