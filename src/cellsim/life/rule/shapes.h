/* Template: number the shape of a cell's eight neighbours, in six binary digits.
 *
 * Up to turns and mirrorings there are 51 shapes, and no two get the same number. The circuit was
 * found by search, so its steps mean nothing by themselves. program.py lists what it gives.
 */
INLINE void FN(number_shape)(const vec cell[9], vec digit[6]) {
    const vec nw = cell[0], n = cell[1], ne = cell[2], w = cell[3];
    const vec e = cell[5], sw = cell[6], s = cell[7], se = cell[8];
    const vec t0 = n ^ w;
    const vec t1 = (e ^ t0) ^ s;
    const vec t2 = nw ^ sw;
    const vec t3 = se ^ ne;
    const vec t4 = t2 ^ t3;
    digit[2] = t1 ^ t4;
    const vec t5 = n & s;
    const vec t6 = ((w & ~t5) ^ e) | t1;
    const vec t7 = sw ^ se;
    const vec t8 = (t7 | t2) & ~t4;
    digit[1] = (ne & sw) | (nw & se);
    const vec t9 = t8 & ~(((digit[1] | n) ^ (t6 & ~nw)) ^ (t7 & t0));
    const vec t10 = ((t7 ^ t4) & s) ^ (t7 & n);
    const vec t11 = (t2 & e) ^ (t3 & w);
    digit[5] = (t6 ^ t9) & ~(t10 ^ t11);
    digit[0] = (w & e) | t5;
    digit[3] = (digit[2] & ~(t11 | t10)) ^ t8;
    digit[4] = t9 | t1;
}
