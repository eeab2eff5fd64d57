"""A tick in plain Python. It states the rules, and the kernel must agree with it bit for bit.

The order of the animals in a location is part of the state, since random picks are made by slot.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from cellsim.island.engine._kernels.stream import Stream
from cellsim.island.engine.calls import WAYS, Caller, Outlook
from cellsim.island.engine.model import Kind
from cellsim.island.engine.site import Body, PlainSite, as_bodies, as_columns
from cellsim.island.engine.state import Event, Ledger, State, empty_herds, no_events
from cellsim.island.engine.steps import Draws, Stage, Step
from cellsim.island.visit import Direction

# The slots of a pack that sets out, and where it is going.
Plan = tuple[range, int]
# The location that a pack left, and its members.
Walk = tuple[PlainSite, list[Body]]


def close_gaps(herd: list[Body], slots: Sequence[int]) -> None:
    """Take the animals in `slots` out. From the last gap to the first, the last animal fills it."""
    for slot in sorted(slots, reverse=True):
        herd[slot] = herd[-1]
        herd.pop()


def dead_slots(herd: list[Body]) -> list[int]:
    return [slot for slot, body in enumerate(herd) if not body.alive]


def is_hungry(kind: Kind, body: Body) -> bool:
    return kind.meal > 0 and 2 * body.words[kind.stomach_column] <= kind.meal


class Tick:
    """Some steps, worked on lists that are unpacked from a state and leave it untouched."""

    def __init__(self, state: State) -> None:
        self.before, self.model, self.kinds = state, state.model, state.model.kinds
        self.ledger = Ledger(no_events(self.model))
        # The locations and species, of those that never eat, where some food stood.
        self.food_stood: dict[tuple[int, int], bool] = {}
        herds: list[list[list[Body]]] = [[] for _ in range(self.model.locations)]
        for kind, herd in zip(self.kinds, state.herds, strict=True):
            bodies = iter(as_bodies(kind, *herd.read(0, herd.locations)))
            for groups, count in zip(herds, herd.counts().tolist(), strict=True):
                groups.append(list(islice(bodies, count)))
        self.sites = [PlainSite(state, location, groups) for location, groups in enumerate(herds)]

    def run(self, steps: Sequence[Step]) -> tuple[State, Ledger]:
        """Return the state after these steps, and what happened in them."""
        for step in steps:
            self.begin(step)
            self.coming: dict[tuple[int, int], list[Walk]] = defaultdict(list)
            self.room: dict[tuple[int, int], int] = {}
            for site in self.sites:
                # Whoever is born from here on takes turns from the next step.
                self.takers = [range(len(herd)) for herd in site.herds]
                if step.stage is Stage.move:
                    self.move(site)
                else:
                    getattr(self, step.stage.name)(site)
                    self.set_out(site, [[] for _ in self.kinds], site.living.copy())
            self.arrive()
        return self.count(), self.ledger

    def begin(self, step: Step) -> None:
        self.step, self.key = step, self.before.tick_key()
        outlook = Outlook(
            [[site.count(kind.index) for site in self.sites] for kind in self.kinds],
            [site.masses.copy() for site in self.sites],
            [site.place.copy() for site in self.sites],
        )
        in_tick = step.stage is not Stage.welcome
        self.call = Caller(self.model, self.before.tick + in_tick, outlook, in_tick=in_tick).call

    def stream(self, purpose: Draws, species: int, site: PlainSite) -> Stream:
        return Stream(self.key, *self.step.path, purpose, species, site.location)

    # The steps, each for one location.

    def species(self, site: PlainSite) -> None:
        kind, name = self.step.routines[0].kind, self.step.routines[0].name
        assert kind is not None
        site.stream = self.stream(Draws.LIVING, kind.index, site)
        turns = list(self.takers[kind.index])
        site.stream.shuffle(turns)
        for slot in turns:
            if site.alive(kind.index, slot):
                self.call(site, kind, name, slot, own_step=True)

    def place(self, site: PlainSite) -> None:
        site.stream = self.stream(Draws.LIVING, 0, site)
        self.call(site, None, self.step.routines[0].name)

    def welcome(self, site: PlainSite) -> None:
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            site.stream = self.stream(Draws.BEARING, kind.index, site)
            for slot in self.takers[kind.index] if "at_birth" in kind.overrides else ():
                if herd[slot].alive and herd[slot].words[0] >= self.step.first_id:
                    self.call(site, kind, "at_birth", slot)

    def grow(self, site: PlainSite) -> None:
        terrain = self.model.terrain[site.location]
        for plant in self.model.plants:
            grown = site.mass(plant.index) + plant.growth[terrain]
            site.set_mass(plant.index, min(grown, plant.most[terrain]))

    def eat(self, site: PlainSite) -> None:
        # All species share one stream here, since their turns are mixed.
        site.stream = self.stream(Draws.EATING, 0, site)
        self.look_for_food(site)
        turns = []
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            if kind.traits.pack_size > 1:
                # Neighbouring slots are a pack.
                site.stream.shuffle(herd)
            turns += [(kind, slot, body) for slot, body in enumerate(herd) if is_hungry(kind, body)]
        site.stream.shuffle(turns)
        for kind, slot, body in turns:
            # Its pack may have fed it while it waited.
            if body.alive and is_hungry(kind, body):
                self.call(site, kind, "eat", slot)

    def look_for_food(self, site: PlainSite) -> None:
        for kind in self.kinds:
            present = [*site.living, *site.masses]
            present[kind.index] -= 1
            found = any(present[food.index] > 0 for food in kind.diet)
            self.food_stood[site.location, kind.index] = found

    def can_breed(self, kind: Kind, site: PlainSite, body: Body) -> bool:
        if not body.alive or body.age < kind.traits.maturity:
            return False
        if kind.meal == 0:
            return self.food_stood[site.location, kind.index]
        return not is_hungry(kind, body)

    def breed(self, site: PlainSite) -> None:
        if not self.step.after_eating:
            self.look_for_food(site)
        litters = [self.litters_of(kind, site) for kind in self.kinds]
        for kind, births in zip(self.kinds, litters, strict=True):
            site.stream = self.stream(Draws.BEARING, kind.index, site)
            for mother, father, young in births:
                for _ in range(young):
                    if site.size(kind.index) >= kind.slot_limit:
                        break
                    if (slot := site.give_birth(kind.index)) < 0:
                        break
                    if "at_birth" in kind.overrides:
                        self.call(site, kind, "at_birth", slot, mother, father)

    def litters_of(self, kind: Kind, site: PlainSite) -> list[tuple[int, int, int]]:
        herd = site.herds[kind.index]
        slots = [slot for slot in self.takers[kind.index] if self.can_breed(kind, site, herd[slot])]
        parents = 2 * min(len(slots) // 2, kind.traits.nests)
        pairing = self.stream(Draws.PAIRING, kind.index, site)
        for place in range(parents):
            other = place + pairing.below(len(slots) - place)
            slots[place], slots[other] = slots[other], slots[place]
        site.stream = self.stream(Draws.BREEDING, kind.index, site)
        return [
            (slot, mate, self.call(site, kind, "reproduce", slot, mate))
            for slot, mate in zip(slots[0:parents:2], slots[1:parents:2], strict=True)
            if herd[slot].alive and herd[mate].alive
        ]

    def age(self, site: PlainSite) -> None:
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            site.stream = self.stream(Draws.LIVING, kind.index, site)
            for slot in self.takers[kind.index]:
                if herd[slot].alive:
                    self.call(site, kind, "live", slot)
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            for body in herd:
                if body.alive and (cause := self.grow_older(kind, body)) is not None:
                    body.alive = False
                    self.ledger.events[cause, kind.index] += 1
                    self.ledger.deaths[kind.name, cause.name] += 1
            close_gaps(herd, dead_slots(herd))
            site.living[kind.index] = len(herd)

    def grow_older(self, kind: Kind, body: Body) -> Event | None:
        """Return what the animal dies of, if it dies."""
        body.age += 1
        if kind.meal:
            body.words[kind.stomach_column] -= kind.burn
            if body.words[kind.stomach_column] <= 0:
                return Event.starved
        return Event.aged if body.age >= kind.traits.lifespan else None

    def move(self, site: PlainSite) -> None:
        # Everyone chooses before anyone leaves. Those who die meanwhile free no room.
        plans = [self.plan_walks(kind, site) for kind in self.kinds]
        self.set_out(site, plans, [len(herd) for herd in site.herds])

    def plan_walks(self, kind: Kind, site: PlainSite) -> list[Plan]:
        herd, traits, everyone = site.herds[kind.index], kind.traits, self.takers[kind.index]
        if traits.speed == 0:
            return []
        site.stream = self.stream(Draws.MOVING, kind.index, site)
        packs = [everyone[at : at + traits.pack_size] for at in everyone[:: traits.pack_size]]
        plan = []
        for pack in compress(packs, site.stream.chances(traits.move_chance, len(packs))):
            leader = pack[0]
            if not herd[leader].alive:
                continue
            way = WAYS[self.call(site, kind, "choose_direction", leader)]
            if way is Direction.STAY or not herd[leader].alive:
                continue
            distance = self.call(site, kind, "choose_distance", leader)
            down, right = way.value
            path = [self.reach(kind, site, n * down, n * right) for n in range(1, distance + 1)]
            if None not in path and path[-1] not in (None, site.location):
                plan.append((pack, path[-1]))
        return plan

    # Between locations.

    def reach(self, kind: Kind, site: PlainSite, rows: int, cols: int) -> int | None:
        """Return the location at an offset, if the species can stand there."""
        there = self.model.offset(site.location, rows, cols)
        return there if there is not None and kind.passable[self.model.terrain[there]] else None

    def set_out(self, site: PlainSite, plans: list[list[Plan]], holders: list[int]) -> None:
        """Send off the walkers and then the jumpers. An animal that can jump does not walk."""
        for kind, herd, plan in zip(self.kinds, site.herds, plans, strict=True):
            self.room[site.location, kind.index] = kind.traits.capacity - holders[kind.index]
            jumps = {}
            for slot, body in enumerate(herd):
                target, body.jump = self.reach(kind, site, *body.jump), (0, 0)
                if body.alive and target is not None and target != site.location:
                    jumps[slot] = target
            parties = [
                ([slot for slot in pack if herd[slot].alive and slot not in jumps], target)
                for pack, target in plan
            ]
            gone: list[int] = []
            for slots, target in [*parties, *(([slot], to) for slot, to in jumps.items())]:
                if slots:
                    self.coming[target, kind.index].append((site, [herd[slot] for slot in slots]))
                    gone += slots
            if gone or self.step.sweeps:
                close_gaps(herd, gone + dead_slots(herd))
                site.living[kind.index] = len(herd)

    def arrive(self) -> None:
        """Let in the packs that fit, and then send the others home."""
        refused = []
        for (target, index), walks in sorted(self.coming.items()):
            room = self.room[target, index]
            if sum(len(members) for _, members in walks) > room:
                lots = Stream(self.key, *self.step.admitting, Draws.ADMITTING, index, target)
                lots.shuffle(walks)
            for home, members in walks:
                if len(members) <= room:
                    room -= len(members)
                    self.sites[target].herds[index] += members
                    self.sites[target].living[index] += len(members)
                else:
                    refused.append((home, index, members))
        for home, index, members in refused:
            home.herds[index] += members
            home.living[index] += len(members)

    def count(self) -> State:
        after, ledger = self.before.copy(tight=True), self.ledger
        after.herds = empty_herds(self.model)
        after.masses[:] = [site.masses for site in self.sites]
        after.places[:] = [site.place for site in self.sites]
        for kind, herd in zip(self.kinds, after.herds, strict=True):
            groups = [site.herds[kind.index] for site in self.sites]
            counts = np.array([len(group) for group in groups], np.int64)
            herd.insert(0, counts, *as_columns(kind, [body for group in groups for body in group]))
            born = [site.born[kind.index] for site in self.sites]
            ledger.events[Event.born, kind.index] = sum(born)
            ledger.rounds = max(ledger.rounds, -(-max(born) // kind.traits.capacity))
        causes = [*self.model.kind_named, *self.model.words]
        for site in self.sites:
            for (index, cause), count in site.deaths.items():
                event = Event.eaten if cause < len(self.kinds) else Event.removed
                ledger.events[event, index] += count
                ledger.deaths[self.kinds[index].name, causes[cause]] += count
        return after
