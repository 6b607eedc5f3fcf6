import asyncio

from tests.harness import artifact_text


async def test_each_command_of_the_probe(hall):
    probe = hall.client("acme/probe")
    echoed, streamed, slept, asked, failed = await asyncio.gather(
        *map(probe.send, ["hello", "chunks 1200", "sleep 0.1", "ask", "fail"])
    )
    assert echoed["artifacts"][0]["parts"] == [{"text": "hello"}]
    assert artifact_text(streamed) == "".join(f"{number} " for number in range(1200))
    assert artifact_text(slept) == "sleep 0.1"
    assert asked["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"
    assert artifact_text(await probe.send("this", taskId=asked["id"])) == "this"
    assert failed["status"]["state"] == "TASK_STATE_FAILED"
    for task in (echoed, streamed, slept, failed):
        assert await probe.get(task["id"]) == task


async def test_a_small_claim_is_paid_after_a_question(hall):
    expenses = hall.client("acme/expenses")
    asked = await expenses.send({"payee": "Taxi", "amount": 40})
    assert asked["status"]["message"]["parts"] == [{"text": "Which cost center?"}]
    paid = await expenses.send("CC-7", taskId=asked["id"])
    receipt = paid["artifacts"][0]["parts"][0]["data"]
    assert (receipt["amount"], receipt["cost_center"]) == (40, "CC-7")
    assert paid["id"] in [task["id"] for task in (await expenses.call("ListTasks"))["tasks"]]
