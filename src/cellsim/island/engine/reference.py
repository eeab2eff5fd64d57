"""A tick in plain Python. It states the rules, and the kernel must agree with it bit for bit.

The order of the animals in a location is part of the state, since random picks are made by slot.
"""

from collections import defaultdict
from itertools import compress, islice
from typing import Any

import numpy as np

from cellsim.island.config.classes import Method
from cellsim.island.engine._kernels.stream import Stream
from cellsim.island.engine.calls import WAYS, Caller
from cellsim.island.engine.model import Draws, Event, Kind
from cellsim.island.engine.site import Body, PlainSite
from cellsim.island.engine.state import State, as_bodies, as_columns, empty_herds, no_events
from cellsim.island.location import Direction

# The location that a pack left, and its members.
Walk = tuple[PlainSite, list[Body]]


def shuffle(items: list[Any], stream: Stream) -> None:
    for last in range(1, len(items)):
        other = stream.below(last + 1)
        items[last], items[other] = items[other], items[last]


def close_gaps(herd: list[Body], slots: list[int]) -> None:
    """Take the animals in `slots` out. From the last gap to the first, the last animal fills it."""
    for slot in sorted(slots, reverse=True):
        herd[slot] = herd[-1]
        herd.pop()


def is_hungry(kind: Kind, body: Body) -> bool:
    return kind.meal > 0 and 2 * body.words[-1] <= kind.meal


class Tick:
    """One tick, worked on lists that are unpacked from a state and leave it untouched."""

    def __init__(self, state: State) -> None:
        self.before, self.model, self.key = state, state.model, state.tick_key()
        self.kinds = self.model.kinds
        self.events = no_events(self.model)
        self.caller = Caller(self.model, state.tick + 1)
        # The locations and species, of those that never eat, where some food stood.
        self.food_stood: set[tuple[int, int]] = set()
        self.sites = [
            PlainSite(location, [[] for _ in self.kinds], masses)
            for location, masses in enumerate(state.masses.tolist())
        ]
        for kind, herd in zip(self.kinds, state.herds, strict=True):
            bodies = iter(as_bodies(kind, *herd.read(0, herd.locations)))
            for site, count in zip(self.sites, herd.counts().tolist(), strict=True):
                site.herds[kind.index] += islice(bodies, count)
                site.living[kind.index] = count

    def run(self) -> State:
        """Return the state after this tick."""
        for step in (self.grow, self.eat, self.breed, self.age):
            self.begin_step()
            for site in self.sites:
                step(site)
        self.begin_step()
        self.move()
        self.caller.close()
        return self.count()

    def begin_step(self) -> None:
        self.caller.begin_step(
            [[site.count(kind.index) for site in self.sites] for kind in self.kinds],
            [site.masses.copy() for site in self.sites],
        )

    def stream(self, purpose: Draws, species: int, site: PlainSite) -> Stream:
        return Stream(self.key, purpose, species, site.location)

    def grow(self, site: PlainSite) -> None:
        terrain = self.model.terrain[site.location]
        for plant in self.model.plants:
            site.set_mass(
                plant.index, min(site.mass(plant.index) + plant.growth[terrain], plant.most)
            )

    def eat(self, site: PlainSite) -> None:
        # All species share one stream here, since their turns are mixed.
        site.stream = self.stream(Draws.EATING, 0, site)
        turns = []
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            if kind.traits.pack_size > 1:
                # Neighbouring slots are a pack.
                shuffle(herd, site.stream)
            if kind.meal == 0 and self.has_food(kind, site):
                self.food_stood.add((site.location, kind.index))
            turns += [(kind, slot, body) for slot, body in enumerate(herd) if is_hungry(kind, body)]
        shuffle(turns, site.stream)
        for kind, slot, body in turns:
            # Its pack may have fed it while it waited.
            if body.alive and is_hungry(kind, body):
                self.caller.call(site, Method.eat, kind.index, slot)

    def has_food(self, kind: Kind, site: PlainSite) -> bool:
        present = [*site.living, *site.masses]
        present[kind.index] -= 1
        return any(present[food.index] > 0 for food in kind.diet)

    def can_breed(self, kind: Kind, site: PlainSite, body: Body) -> bool:
        if not body.alive or body.age < kind.traits.maturity:
            return False
        if kind.meal == 0:
            return (site.location, kind.index) in self.food_stood
        return not is_hungry(kind, body)

    def breed(self, site: PlainSite) -> None:
        litters = [self.young_of(kind, site) for kind in self.kinds]
        first_id = self.before.next_id + site.location * self.model.ids_per_location
        for kind, wanted in zip(self.kinds, litters, strict=True):
            young = min(wanted, kind.traits.capacity - site.count(kind.index))
            words = [*map(float, kind.state.values()), *([kind.meal // 2] if kind.meal else [])]
            for number in range(young):
                site.herds[kind.index].append(Body(0, [first_id + kind.first_id + number, *words]))
            site.living[kind.index] += young
            self.events[Event.born, kind.index] += young

    def young_of(self, kind: Kind, site: PlainSite) -> int:
        herd = site.herds[kind.index]
        slots = [slot for slot, body in enumerate(herd) if self.can_breed(kind, site, body)]
        parents = 2 * min(len(slots) // 2, kind.traits.nests)
        pairing = self.stream(Draws.PAIRING, kind.index, site)
        for place in range(parents):
            other = place + pairing.below(len(slots) - place)
            slots[place], slots[other] = slots[other], slots[place]
        site.stream = self.stream(Draws.BREEDING, kind.index, site)
        return sum(
            self.caller.call(site, Method.reproduce, kind.index, slot, mate)
            for slot, mate in zip(slots[0:parents:2], slots[1:parents:2], strict=True)
            if herd[slot].alive and herd[mate].alive
        )

    def age(self, site: PlainSite) -> None:
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            site.stream = self.stream(Draws.LIVING, kind.index, site)
            for slot, body in enumerate(herd):
                if body.alive:
                    self.caller.call(site, Method.live, kind.index, slot)
        for kind, herd in zip(self.kinds, site.herds, strict=True):
            for body in herd:
                if body.alive and (cause := self.grow_older(kind, body)) is not None:
                    body.alive = False
                    self.events[cause, kind.index] += 1
            close_gaps(herd, [slot for slot, body in enumerate(herd) if not body.alive])
            site.living[kind.index] = len(herd)

    def grow_older(self, kind: Kind, body: Body) -> Event | None:
        """Return what the animal dies of, if it dies."""
        body.age += 1
        if kind.meal:
            body.words[-1] -= kind.burn
            if body.words[-1] <= 0:
                return Event.starved
        return Event.aged if body.age >= kind.traits.lifespan else None

    def move(self) -> None:
        began = [site.living.copy() for site in self.sites]
        coming: dict[tuple[int, int], list[Walk]] = defaultdict(list)
        for site in self.sites:
            # Everyone chooses before anyone leaves.
            plans = [self.plan_walks(kind, site) for kind in self.kinds]
            for kind, herd, plan in zip(self.kinds, site.herds, plans, strict=True):
                gone = {slot for slot, body in enumerate(herd) if not body.alive}
                for pack, target in plan:
                    if members := [herd[slot] for slot in pack if herd[slot].alive]:
                        coming[target, kind.index].append((site, members))
                        gone.update(pack)
                close_gaps(herd, list(gone))
        refused = []
        for (target, index), walks in sorted(coming.items()):
            room = self.kinds[index].traits.capacity - began[target][index]
            refused += [(index, walk) for walk in self.admit(index, target, walks, room)]
        for index, (home, members) in refused:
            home.herds[index] += members

    def plan_walks(self, kind: Kind, site: PlainSite) -> list[tuple[range, int]]:
        """Return the slots of each pack that sets out, and where it is going."""
        herd, traits = site.herds[kind.index], kind.traits
        if traits.speed == 0:
            return []
        site.stream = self.stream(Draws.MOVING, kind.index, site)
        everyone = range(len(herd))
        packs = [everyone[at : at + traits.pack_size] for at in everyone[:: traits.pack_size]]
        plan = []
        for pack in compress(packs, site.stream.chances(traits.move_chance, len(packs))):
            leader = pack[0]
            if not herd[leader].alive:
                continue
            way = WAYS[self.caller.call(site, Method.choose_direction, kind.index, leader)]
            if way is Direction.STAY or not herd[leader].alive:
                continue
            distance = self.caller.call(site, Method.choose_distance, kind.index, leader)
            if (target := self.end_of_walk(kind, site.location, way, distance)) is not None:
                plan.append((pack, target))
        return plan

    def end_of_walk(self, kind: Kind, location: int, way: Direction, distance: int) -> int | None:
        model = self.model
        row, col = divmod(location, model.width)
        for _ in range(distance):
            row, col = row + way.value[0], col + way.value[1]
            if not (0 <= row < model.height and 0 <= col < model.width):
                return None
            if not kind.passable[model.terrain[row * model.width + col]]:
                return None
        return row * model.width + col

    def admit(self, index: int, target: int, walks: list[Walk], room: int) -> list[Walk]:
        """Let in the packs that fit, and return the others."""
        site = self.sites[target]
        if sum(len(members) for _, members in walks) > room:
            shuffle(walks, self.stream(Draws.ADMITTING, index, site))
        refused = []
        for home, members in walks:
            if len(members) <= room:
                room -= len(members)
                site.herds[index] += members
            else:
                refused.append((home, members))
        return refused

    def count(self) -> State:
        after = self.before.with_herds(empty_herds(self.model))
        after.masses[:] = [site.masses for site in self.sites]
        for kind, herd in zip(self.kinds, after.herds, strict=True):
            groups = [site.herds[kind.index] for site in self.sites]
            counts = np.array([len(group) for group in groups], np.int64)
            herd.insert(0, counts, *as_columns(kind, [body for group in groups for body in group]))
            self.events[Event.eaten, kind.index] = sum(s.eaten[kind.index] for s in self.sites)
            self.events[Event.removed, kind.index] = sum(s.removed[kind.index] for s in self.sites)
        after.close_tick(self.events)
        return after
