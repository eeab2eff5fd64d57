"""Species and a place that do every deed in every method, and random schedules for them."""

from hypothesis import strategies as st

from cellsim import Direction, Place
from cellsim.island.species import Caterpillar, Rabbit, Wolf
from tests.island.helpers import configs

NAMES = ("wolf", "rabbit", "caterpillar")


def do_something(animal, here):
    rng = here.rng
    deed = rng.integers(here.params["calm"])
    if deed == 0:
        animal.move_by(rng.integers(5) - 2, rng.integers(9) - 4)
    elif deed == 1:
        young = animal.give_birth()
        if young is not None and rng.chance(0.5):
            young.move_by(1, 0)
    elif deed == 2:
        prey = here.pick("rabbit", but=animal)
        if prey is not None:
            animal.kill(prey)
    elif deed == 3:
        animal.age += rng.poisson(1.5)
        animal.stomach = animal.traits.meal * rng.random()
    elif deed == 4:
        here.set_mass("plant", here.mass("plant") / 2)
        here.litter += 1
    elif deed == 5 and rng.chance(0.5):
        animal.die(cause="disease")
    elif deed == 6:
        there = here.at(rng.integers(3) - 1, rng.integers(7) - 3)
        if there is not None:
            here.damp = there.litter + there.count("wolf") + there.mass("moss")


def meddle(here):
    for name in NAMES:
        animal = here.pick(name)
        if animal is not None:
            do_something(animal, here)


class Bog(Place):
    state = {"litter": 0, "damp": 0.5}

    def stir(self):
        meddle(self)

    def dry(self):
        self.damp = self.rng.normal(self.damp / 2, 1)


class Acting:
    state = {"gene": 0.5, "turns": 0}

    def act(self, here):
        self.turns += here.count(self.name)
        do_something(self, here)


class Eating:
    def eat(self, here):
        super().eat(here)
        meddle(here)


class Breeding:
    def reproduce(self, here, mate):
        meddle(here)
        return here.rng.integers(5)


class Inheriting:
    def at_birth(self, here, mother, father):
        if mother is not None:
            self.gene = mother.gene + here.rng.uniform(-1, 1)
        if father is not None:
            self.turns = father.id % 5
        if here.rng.chance(0.1):
            self.move_by(0, 1)
        if father is not None and here.rng.chance(0.1):
            self.die(cause="stillborn")


class Living:
    def live(self, here):
        meddle(here)


class Walking:
    def choose_direction(self, here):
        meddle(here)
        return here.rng.choice([Direction.NORTH, Direction.EAST, Direction.WEST, Direction.STAY])


HABITS = (Eating, Breeding, Inheriting, Living, Walking)
BUILT_IN_STEPS = ["grow", "eat", "breed", "age", "move"]
OWN_STEPS = ["bog.stir", "bog.dry", "wolf.act", "rabbit.act", "caterpillar.act", "rabbit.eat"]


def schedules(steps):
    extra = st.lists(st.sampled_from(steps), max_size=6)
    return extra | st.tuples(extra, extra).map(lambda two: [*two[0][:2], *BUILT_IN_STEPS, *two[1]])


edges = st.sampled_from(["sea", "wrap"])


@st.composite
def unruly_configs(draw):
    config = draw(configs())
    classes = []
    for base in (Wolf, Rabbit, Caterpillar):
        habits = draw(st.lists(st.sampled_from(HABITS), unique=True, max_size=3))
        classes.append(type(f"Unruly{base.__name__}", (*habits, Acting, base), {}))
        capacity = draw(st.sampled_from([6, 2, 20]))
        numbers = {"capacity": capacity, "density": capacity / 2}
        config = config.updated({f"species.{base.name}": numbers})
    changes = {"params.calm": draw(st.sampled_from([8, 3, 25])), "edges": draw(edges)}
    changes["schedule"] = draw(schedules(BUILT_IN_STEPS + OWN_STEPS))
    return config.with_species(*classes).with_place(Bog).updated(changes)
