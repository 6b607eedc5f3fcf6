import asyncio

from hall_platform.caching import FRESH_SECONDS, kept
from hall_platform.database import in_database
from hall_platform.tenants.models import Tenant
from hall_tasks.store import sql
from tests.harness import eventually


async def test_a_kept_result_stands_until_its_tenant_changes_or_the_listener_is_cut_off(new_team):
    tenant, reads = new_team().tenant, []

    @kept(lambda name, tenant_id: tenant_id)
    def name_of(tenant_id):
        reads.append(tenant_id)
        return Tenant.objects.get(pk=tenant_id).name

    async def is_kept():
        await name_of(tenant.pk)
        before = len(reads)
        await asyncio.sleep(FRESH_SECONDS + 0.1)
        await name_of(tenant.pk)
        return len(reads) == before

    async def is_named(name):
        return await name_of(tenant.pk) == name

    await eventually(is_kept)
    Tenant.objects.filter(pk=tenant.pk).update(name="Renamed")
    await eventually(lambda: is_named("Renamed"), 20)

    await eventually(is_kept)
    listeners = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'agenthall changes'"
    assert await in_database(sql.run, listeners)
    Tenant.objects.filter(pk=tenant.pk).update(name="Unheard")
    await eventually(lambda: is_named("Unheard"), 20)
