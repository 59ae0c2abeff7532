from threading import Event

import pytest
import simulated

import ogive
from ogive.progress import Stopped, listening, stoppable


@pytest.mark.parametrize(
    "work", [ogive.analyze, ogive.calibrate, lambda data: ogive.regress(data, "4pl", ability="rest")]
)
def test_work_stops_when_asked(work):
    stop, heard = Event(), []
    with stoppable(stop), listening(lambda stage, share: (heard.append(stage), stop.set())), pytest.raises(Stopped):
        work(simulated.exam())
    assert len(heard) == 1
