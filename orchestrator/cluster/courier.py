"""An actor through which points put questions to the driver, which Ray cannot call.

It travels by value, and handles only bytes.
"""

import asyncio
import itertools


class Courier:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._questions: asyncio.Queue[tuple[int, bytes]] = asyncio.Queue()
        self._answers: dict[int, asyncio.Future[bytes]] = {}

    async def ask(self, question: bytes) -> bytes:
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        self._questions.put_nowait((number, question))
        return await answer

    async def exchange(self, answers: dict[int, bytes]) -> dict[int, bytes]:
        """Hands out the driver's answers, and waits for further questions."""
        for number, answer in answers.items():
            self._answers.pop(number).set_result(answer)
        questions = [await self._questions.get()]
        while not self._questions.empty():
            questions.append(self._questions.get_nowait())
        return dict(questions)
