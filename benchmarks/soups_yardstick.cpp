// The yardstick: apgsearch's way of searching, on the C++ headers that python-lifelib ships.
//
// It reads seeds from standard input. It prints the seconds taken, and then "seed code count" for
// each find.
//
// RULE names the rule. With LIFE it uses the tiles, the glider removal and the shortcuts that
// apgsearch has for Life, and without it those for isotropic rules. It spends nothing on naming
// what grows, or on lifespans.
#include "upattern.h"
#include "classifier.h"
#include "soup/hashsoup.h"

#include <chrono>
#include <cstdio>
#include <iostream>
#include <iterator>

using Census = std::map<std::string, int64_t>;

#if !defined(LIFE)
using Universe = apg::upattern<apg::UTile<2, 1>, 16>;
#elif defined(__AVX512F__)
using Universe = apg::upattern<apg::VTile44, 28, 44>;
using Incubator = apg::incubator<56, 88>;
#else
using Universe = apg::upattern<apg::VTile28, 28, 28>;
using Incubator = apg::incubator<56, 56>;
#endif

class Soup {
    Universe universe;

    // Run until no tile changes, or the population has long been the same. Return the number of
    // generations whose cells make up an object's outline, or 0 if it never calmed down.
    int calm_down() {
        int gap = 12, population = 0, unchanged = 0;
        for (int round = 0; round < 4000; round++) {
            if (round >= 400 && round <= 600 && round % 100 == 0) gap = 6 * (round / 100 - 1);
            universe.advance(0, 0, gap);
            if (universe.modified.empty()) return 2;
            const int before = population;
            population = universe.totalPopulation();
            unchanged = population == before ? unchanged + 1 : 0;
            if (!unchanged) gap ^= 4;
            if (unchanged == 15 + 5 * ((round >= 40) + (round >= 60) + (round >= 80))) return gap;
        }
        return 0;
    }

    Census separate(apg::classifier &classifier, int outline) {
        Census found;
        universe.decache();
        universe.advance(0, 1, outline);
#ifdef LIFE
        Incubator incubator;
        apg::bitworld gliders;
        apg::copycells(&universe, &incubator);
        classifier.deeppurge(found, incubator, nullptr, true, true);
        incubator.to_bitworld(gliders, 0);
        const int64_t flying = universe.glider_count + gliders.population() / 5;
        if (flying) found["xq4_153"] += flying;
#else
        std::vector<apg::bitworld> layers(2);
        universe.extractPattern(layers);
        classifier.census(found, layers, nullptr, true);
#endif
        return found;
    }

public:
    explicit Soup(const std::string &seed) {
        auto cells = apg::hashsoup(seed, "C1");
        universe.insertPattern(cells);
#ifdef LIFE
        universe.extremal_mask = 15;
#endif
    }

    Census census(apg::classifier &classifier) {
        int outline = calm_down();
        for (int doublings = 0; outline && doublings < 10; doublings += 2) {
            classifier.gmax = 1024 << doublings;
            const Census found = separate(classifier, outline);
            if (found.find("PATHOLOGICAL") == found.end()) return found;
            universe.clearHistory();
            universe.decache();
            universe.advance(0, 0, 120 << doublings);
            outline = std::min(960 << doublings, 7680);
        }
        return {{"unsettled", 1}};
    }
};

int main() {
    apg::lifetree<uint32_t, 1> tree(100);
    apg::classifier classifier(&tree, RULE);
    const std::vector<std::string> seeds(std::istream_iterator<std::string>(std::cin), {});
    std::vector<Census> censuses;
    const auto start = std::chrono::steady_clock::now();
    for (const auto &seed : seeds) censuses.push_back(Soup(seed).census(classifier));
    std::printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    for (size_t n = 0; n < seeds.size(); n++)
        for (const auto &find : censuses[n])
            std::printf("%s %s %ld\n", seeds[n].c_str(), find.first.c_str(), (long)find.second);
}
