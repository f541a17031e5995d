#pragma once

#define HIP_INF __builtin_inf()
#define HIP_NAN __builtin_nan("")
#define HIP_PI 3.14159265358979323846
#define HIP_PIO2 (HIP_PI / 2)
#define HIP_PIO4 (HIP_PI / 4)
#define HIP_SQRT_TWO 1.41421356237309504880
#define HIP_SQRT_HALF (HIP_SQRT_TWO / 2)
#define HIP_LN2 0.69314718055994530942
#define HIP_L2E 1.44269504088896340736

#define HIP_INF_F float(HIP_INF)
#define HIP_NAN_F float(HIP_NAN)
#define HIP_PI_F float(HIP_PI)
#define HIP_PIO2_F float(HIP_PIO2)
#define HIP_PIO4_F float(HIP_PIO4)
#define HIP_SQRT_TWO_F float(HIP_SQRT_TWO)
#define HIP_SQRT_HALF_F float(HIP_SQRT_HALF)
#define HIP_LN2_F float(HIP_LN2)
#define HIP_L2E_F float(HIP_L2E)
#define HIP_MAX_NORMAL_F __FLT_MAX__
#define HIP_MIN_DENORM_F __FLT_DENORM_MIN__
