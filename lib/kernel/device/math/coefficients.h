// Printed by fit.py.
#pragma once

#include "primitives.h"

namespace math {

/// (e^x - 1) / x, for x in [-0.3467, 0.3467]
inline float exp_slope(float x) { // relative error 2^-23.4
  return polynomial(x, 0x1.fffff6p-1f, 0x1.fffdc4p-2f, 0x1.555a7cp-3f, 0x1.573acep-5f, 0x1.0fa25ep-7f);
}
inline double exp_slope(double x) { // relative error 2^-57.8
  return polynomial(x, 0x1.p+0, 0x1.000000000000bp-1, 0x1.5555555555515p-3, 0x1.555555555028dp-5, 0x1.11111111213d2p-7,
                    0x1.6c16c185326fap-10, 0x1.a01a014c6e2e1p-13, 0x1.a01997b0e80fdp-16, 0x1.71dedb08ebd8ep-19,
                    0x1.28af591b08abfp-22, 0x1.adf2c8b5b16bdp-26);
}

/// (2^x - 1) / x, for x in [-0.500182, 0.500182]
inline float exp2_slope(float x) { // relative error 2^-23.3
  return polynomial(x, 0x1.62e42ap-1f, 0x1.ebf9bap-3f, 0x1.c6b69ep-5f, 0x1.3ceb12p-7f, 0x1.5bfb86p-10f);
}
inline double exp2_slope(double x) { // relative error 2^-57.4
  return polynomial(x, 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a4p-3, 0x1.c6b08d704a126p-5, 0x1.3b2ab6fba01a1p-7,
                    0x1.5d87fe78a03bap-10, 0x1.4309130ec44ddp-13, 0x1.ffcbfc5d4b4p-17, 0x1.62bfc7c5112dfp-20,
                    0x1.b5253787aad31p-24, 0x1.e61b1a879e5p-28, 0x1.e9526ae4e5179p-32);
}

/// (10^x - 1) / x, for x in [-0.15057, 0.15057]
inline float exp10_slope(float x) { // relative error 2^-28.1
  return polynomial(x, 0x1.26bb1cp+1f, 0x1.535246p+1f, 0x1.046f9ap+1f, 0x1.2bddcep+0f, 0x1.156bb8p-1f, 0x1.a2cf6p-3f);
}
inline double exp10_slope(double x) { // relative error 2^-57.3
  return polynomial(x, 0x1.26bb1bbb55516p+1, 0x1.53524c73cea77p+1, 0x1.0470591de2b44p+1, 0x1.2bd7609fd5053p+0,
                    0x1.1429ffd220f46p-1, 0x1.a7ed70a1a9622p-3, 0x1.16e4dee6816a3p-4, 0x1.41165eb6bba38p-6,
                    0x1.4899ef30f0cedp-8, 0x1.2f7410dec878ap-10, 0x1.f74a2d288e8e6p-13);
}

/// (e^x - 1 - x) / x^2, for x in [-0.3467, 0.3467]
inline float expm1_tail(float x) { // relative error 2^-26.1
  return polynomial(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555718p-5f, 0x1.12279ep-7f, 0x1.6b7122p-10f);
}
inline double expm1_tail(double x) { // relative error 2^-61.5
  return polynomial(x, 0x1.p-1, 0x1.5555555555559p-3, 0x1.555555555554dp-5, 0x1.111111110f654p-7, 0x1.6c16c16c1ab02p-10,
                    0x1.a01a01b003fep-13, 0x1.a01a018e0cf9bp-16, 0x1.71ddf80de891dp-19, 0x1.27e5133f6bddap-22,
                    0x1.af5f2f415a4d4p-26, 0x1.1f1a2c2fd23efp-29);
}

/// (sinh(r) - r) / r^3 with x = r^2, for x in [0, 0.120201]
inline float sinh_tail(float x) { // relative error 2^-26.2
  return polynomial(x, 0x1.5554bp-3f, 0x1.1227ap-7f);
}
inline double sinh_tail(double x) { // relative error 2^-61.7
  return polynomial(x, 0x1.5555555555559p-3, 0x1.111111110f651p-7, 0x1.a01a01b005d08p-13, 0x1.71ddf80863f06p-19,
                    0x1.af5f39db667f8p-26);
}

/// (cosh(r) - 1) / r^2 with x = r^2, for x in [0, 0.120201]
inline float cosh_tail(float x) { // relative error 2^-33.2
  return polynomial(x, 0x1.p-1f, 0x1.5554e4p-5f, 0x1.6d5152p-10f);
}
inline double cosh_tail(double x) { // relative error 2^-58.0
  return polynomial(x, 0x1.000000000000bp-1, 0x1.555555555025ep-5, 0x1.6c16c18540c5fp-10, 0x1.a01997855b6dfp-16,
                    0x1.28af83096fa1fp-22);
}

/// (log(1 + x) - x) / x^2, for x in [-0.293, 0.4143]
inline float log1p_tail(float x) { // relative error 2^-25.0
  return polynomial(x, -0x1.fffffap-2f, 0x1.5556f4p-2f, -0x1.0004b2p-2f, 0x1.98d2a2p-3f, -0x1.535964p-3f,
                    0x1.31833ap-3f, -0x1.251d0cp-3f, 0x1.660a6p-4f);
}

/// (atanh(r) - r) / r^3 with x = r^2, for x in [0, 0.0294466]
inline double atanh_tail(double x) { // relative error 2^-59.5
  return polynomial(x, 0x1.5555555555592p-2, 0x1.999999997ff2ep-3, 0x1.24924941e0475p-3, 0x1.c71c5214b751ap-4,
                    0x1.74663cf8a8afap-4, 0x1.39a1e40e362a2p-4, 0x1.2f040f69ad28p-4);
}

/// (atanh(r) - r - r^3 / 3) / r^5 with x = r^2, for x in [0, 0.0294466]
inline float atanh_second_tail(float x) { // relative error 2^-36.8
  return polynomial(x, 0x1.999ap-3f, 0x1.24528p-3f, 0x1.dfa11ep-4f);
}
inline double atanh_second_tail(double x) { // relative error 2^-66.3
  return polynomial(x, 0x1.9999999999b31p-3, 0x1.2492492457b8ap-3, 0x1.c71c722d8f682p-4, 0x1.745ce9d51bf0fp-4,
                    0x1.3b1eeea7e0b22p-4, 0x1.0f7fab881dc2bp-4, 0x1.0e44f8263ca6dp-4);
}

/// (sin(r) - r) / r^3 with x = r^2, for x in [0, 0.64]
inline float sin_tail(float x) { // relative error 2^-27.7
  return polynomial(x, -0x1.555544p-3f, 0x1.1106bp-7f, -0x1.99106cp-13f);
}
inline double sin_tail(double x) { // relative error 2^-57.6
  return polynomial(x, -0x1.5555555555545p-3, 0x1.111111110f28p-7, -0x1.a01a019b51c8cp-13, 0x1.71de34d0d8899p-19,
                    -0x1.ae5de3340ce71p-26, 0x1.5d6ceeb26b91cp-33);
}

/// (cos(r) - 1) / r^2 with x = r^2, for x in [0, 0.64]
inline float cos_tail(float x) { // relative error 2^-24.4
  return polynomial(x, -0x1.ffffaap-2f, 0x1.553ccep-5f, -0x1.6404a8p-10f);
}
inline double cos_tail(double x) { // relative error 2^-53.5
  return polynomial(x, -0x1.fffffffffff7cp-2, 0x1.555555554dc13p-5, -0x1.6c16c162c0296p-10, 0x1.a019f6fd85db1p-16,
                    -0x1.27ded579998ccp-22, 0x1.1b6af34fc9c9p-29);
}

/// (tan(r) - r) / r^3 with x = r^2, for x in [0, 0.64]
inline float tan_tail(float x) { // relative error 2^-25.3
  return polynomial(x, 0x1.5554bcp-2f, 0x1.1134dcp-3f, 0x1.b49deep-5f, 0x1.96e90ap-6f, 0x1.4383bep-9f, 0x1.402ed4p-7f);
}
inline double tan_tail(double x) { // relative error 2^-55.3
  return polynomial(x, 0x1.555555555549fp-2, 0x1.111111111d9eap-3, 0x1.ba1ba1b0701fp-5, 0x1.664f4a6394b8ep-6,
                    0x1.226dfe2645d77p-7, 0x1.d6dbff237b80dp-9, 0x1.7d3a08454234ep-10, 0x1.390dfaec715e6p-11,
                    0x1.c5f82886893cfp-13, 0x1.376d26f4177d9p-13, -0x1.68a9e7b33d98cp-15, 0x1.b635d59ab3509p-14,
                    -0x1.bb71e8d7ba45fp-15, 0x1.7dc29121ac68ap-16);
}

/// (asin(r) - r) / r^3 with x = r^2, for x in [0, 0.25]
inline float asin_tail(float x) { // relative error 2^-27.6
  return polynomial(x, 0x1.5555c8p-3f, 0x1.330206p-4f, 0x1.747b72p-5f, 0x1.8c415ap-6f, 0x1.5959aap-5f);
}
inline double asin_tail(double x) { // relative error 2^-55.9
  return polynomial(x, 0x1.555555555539p-3, 0x1.333333336e7f6p-4, 0x1.6db6db427bb6p-5, 0x1.f1c72c3878905p-6,
                    0x1.6e89f44d25badp-6, 0x1.1c6be0d96fc1p-6, 0x1.c6fdd1f9b6136p-7, 0x1.8ec28f1d6459ep-7,
                    0x1.abd3208c82314p-8, 0x1.3ff20e0795882p-6, -0x1.09cf07d19c84ep-6, 0x1.056c0096a91dbp-5);
}

/// (atan(r) - r) / r^3 with x = r^2, for x in [0, 1]
inline float atan_tail(float x) { // relative error 2^-25.8
  return polynomial(x, -0x1.5554dcp-2f, 0x1.9978ecp-3f, -0x1.230a98p-3f, 0x1.b4defep-4f, -0x1.3551f4p-4f, 0x1.61f27p-5f,
                    -0x1.0c1de8p-6f, 0x1.7eb5b4p-9f);
}
inline double atan_tail(double x) { // relative error 2^-55.0
  return polynomial(x, -0x1.555555555544bp-2, 0x1.9999999983ffp-3, -0x1.2492491f9e915p-3, 0x1.c71c709d69dfp-4,
                    -0x1.745d0226b091p-4, 0x1.3b12b2827e12ep-4, -0x1.11089a3b416ecp-4, 0x1.e177fb083f399p-5,
                    -0x1.ad324f693b181p-5, 0x1.7ee2c18aa92f1p-5, -0x1.4f4274f77f51dp-5, 0x1.1711472650fddp-5,
                    -0x1.a71a9c3231a5p-6, 0x1.162027ebee09p-6, -0x1.2ce54c3e3e8b8p-7, 0x1.f9456fc8c9242p-9,
                    -0x1.310d12224f14ep-10, 0x1.d3862d1f6ae8ap-13, -0x1.53b9988b6d02ep-16);
}

/// erf(r) / r with x = r^2, for x in [0, 1]
inline double erf_ratio(double x) { // relative error 2^-55.9
  return polynomial(x, 0x1.20dd750429b6dp+0, -0x1.812746b0379b5p-2, 0x1.ce2f21a040bp-4, -0x1.b82ce311f6fa1p-6,
                    0x1.565bccf9069a5p-8, -0x1.c02db03fa4fd3p-11, 0x1.f9a2bb43b51b2p-14, -0x1.f4ca5b33e76cbp-17,
                    0x1.b9807a318fcfbp-20, -0x1.5c0ba4adb8d13p-23, 0x1.d73ca2789a7b1p-27, -0x1.ac17d3028ac1fp-31);
}

/// erfc(a) e^(a^2) (a + 3) with x = (a - 3) / (a + 3), for x in [-1, 0.81]
inline float scaled_erfc(float x) { // relative error 2^-24.6
  return polynomial(x, 0x1.12f21ep+0f, -0x1.c44c46p-1f, 0x1.2e3226p-1f, -0x1.3deb0ep-2f, 0x1.e9af98p-4f,
                    -0x1.b79898p-6f, -0x1.576abcp-10f, 0x1.8ddcccp-9f, -0x1.9489dap-12f, -0x1.09c71ap-12f);
}
inline double scaled_erfc(double x) { // relative error 2^-53.4
  return polynomial(x, 0x1.12f21ddd9f5e2p+0, -0x1.c44c471baa376p-1, 0x1.2e326945de257p-1, -0x1.3deb21415dcccp-2,
                    0x1.e995f11b1dc1dp-4, -0x1.b78993d6ace3ap-6, -0x1.3dd3e72c93caep-10, 0x1.8dae3a2305c5bp-9,
                    -0x1.1f78df2d0ab28p-11, -0x1.2238fc59454fep-12, 0x1.c324d301a5985p-14, 0x1.fdfed5917da4p-16,
                    -0x1.2514c30c50a98p-16, -0x1.3eb0aa62b0e23p-18, 0x1.72a46dd928caap-19, 0x1.0bcd06c34e7aep-20,
                    -0x1.af68a320a7541p-22, -0x1.efd76a534690fp-23, 0x1.580ef96a943d5p-25, 0x1.95bef480b1f81p-25,
                    0x1.21e9decb1b1ddp-29, -0x1.96bf46cc709a5p-28, -0x1.856e3b2f95b37p-30);
}

/// log2(1 + x) / x, for x in [-0.293, 0.4143]
inline float short_log2_slope(float x) { // relative error 2^-19.8
  return polynomial(x, 0x1.71548ep+0f, -0x1.715692p-1f, 0x1.ec2948p-2f, -0x1.6ffeb8p-2f, 0x1.2ecdecp-2f,
                    -0x1.13cda2p-2f, 0x1.5f7a02p-3f);
}

/// (sin(r) - r) / r^3 with x = r^2, for x in [0, 2.56]
inline float half_turn_sin_tail(float x) { // relative error 2^-27.0
  return polynomial(x, -0x1.55554ap-3f, 0x1.110e88p-7f, -0x1.9f61c6p-13f, 0x1.5cefd2p-19f);
}

/// Their ratio is erf(r) / r, for x = r^2 and r up to 3.7
inline float erf_numerator(float x) { // relative error 2^-22.6
  return polynomial(x, 0x1.20dd72p+0f, 0x1.16549cp-2f, 0x1.f576d4p-5f, 0x1.b6dde8p-8f, 0x1.04a26ep-12f);
}
inline float erf_denominator(float x) { // relative error 2^-22.6
  return polynomial(x, 0x1.p+0f, 0x1.25ff0ap-1f, 0x1.2a58cap-3f, 0x1.5559ap-6f, 0x1.bae294p-10f, 0x1.fdc5cap-17f);
}

/// 2 / pi in binary. The point follows the first word.
static const CONSTANT ulong two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

} // namespace math
