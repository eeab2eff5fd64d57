"""A user's own code. A stored sweep holds its fingerprint, so nothing here may change."""

from cellsim import Direction
from cellsim.island.species import Boar, Rabbit, Wolf


class SickRabbit(Rabbit):
    state = {"infected": 0, "vigour": 1.0}

    def live(self, here):
        if here.tick == 1 and here.rng.chance(0.2):
            self.infected = 1
        if self.infected:
            self.vigour *= 0.5 + here.rng.random()
            here.rng.choice(here.animals("rabbit")).infected = 1
            if here.rng.chance(here.params["mortality"]):
                self.die()

    def reproduce(self, here, mate):
        return 3 if mate.vigour > 0.9 else super().reproduce(here, mate)


class Tracker(Wolf):
    def choose_direction(self, here):
        places = {Direction.STAY: here, **here.neighbours()}
        most = max(place.count("rabbit") for place in places.values())
        return here.rng.choice([way for way in places if places[way].count("rabbit") == most])

    def choose_distance(self, here):
        if here.rng.chance(0.1) and (rabbits := here.animals("rabbit")):
            rabbits[0].die()
        return 1


class PickyBoar(Boar):
    def eat(self, here):
        if self.graze() < 20 and here.count("mouse"):
            self.hunt(here.animals("mouse")[-1])
        super().eat(here)


def cull(island):
    island.add("mouse", count=2)
    return {"shot": island.remove("rabbit", count=island.config.params["quota"])}
