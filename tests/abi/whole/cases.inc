/* Written by generate.py 1 60. */
typedef struct { i64 m0; i64 m1; } t0_6;
static i64 callee0(i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, f32 a5, t0_6 a6, i64 a7) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); return SENT(RESULT, i64); }
CALLER(0) { SEE_INTEGER(RESULT, CALL(0)(SENT(0, i64), SENT(1, i64), SENT(2, i64), SENT(3, i64), SENT(4, i64), SENT(5, f32), SENT(6, t0_6), SENT(7, i64))); }
typedef struct { i64 m0; f64 m1; } t1_6;
static i64 callee1(i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, f32 a5, t1_6 a6, i64 a7) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); return SENT(RESULT, i64); }
CALLER(1) { SEE_INTEGER(RESULT, CALL(1)(SENT(0, i64), SENT(1, i64), SENT(2, i64), SENT(3, i64), SENT(4, i64), SENT(5, f32), SENT(6, t1_6), SENT(7, i64))); }
typedef struct { f64 m0; i32 m1; } t2_6;
typedef struct { i64 m0[3]; } t2_9;
static t2_9 callee2(i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, f32 a5, t2_6 a6, i64 a7, f64 a8) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); SEE_BYTES(8, a8); return SENT(RESULT, t2_9); }
CALLER(2) { SEE_BYTES(RESULT, CALL(2)(SENT(0, i64), SENT(1, i64), SENT(2, i64), SENT(3, i64), SENT(4, i64), SENT(5, f32), SENT(6, t2_6), SENT(7, i64), SENT(8, f64))); }
typedef struct { i64 m0; i32 m1; } t3_7;
static void callee3(i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, i32 a5, i32 a6, t3_7 a7, i32 a8) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_INTEGER(5, a5); SEE_INTEGER(6, a6); SEE_BYTES(7, a7); SEE_INTEGER(8, a8); }
CALLER(3) { CALL(3)(SENT(0, i64), SENT(1, i64), SENT(2, i64), SENT(3, i64), SENT(4, i64), SENT(5, i32), SENT(6, i32), SENT(7, t3_7), SENT(8, i32)); }
typedef struct { f64 m0; f64 m1; } t4_7;
typedef struct { f32 m0; i32 m1; } t4_9;
static void callee4(f64 a0, f64 a1, f64 a2, f64 a3, f64 a4, f64 a5, f64 a6, t4_7 a7, f64 a8, t4_9 a9) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); }
CALLER(4) { CALL(4)(SENT(0, f64), SENT(1, f64), SENT(2, f64), SENT(3, f64), SENT(4, f64), SENT(5, f64), SENT(6, f64), SENT(7, t4_7), SENT(8, f64), SENT(9, t4_9)); }
typedef struct { i32 m0; i32 m1; i8 m2; } t5_3;
static void callee5(i32 a0, i32 a1, i32 a2, t5_3 a3, i32 a4) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_INTEGER(4, a4); }
CALLER(5) { CALL(5)(SENT(0, i32), SENT(1, i32), SENT(2, i32), SENT(3, t5_3), SENT(4, i32)); }
typedef struct { i64 m0; i32 m1; } t6_1;
static void callee6(i32 a0, t6_1 a1, i32 a2) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); }
CALLER(6) { CALL(6)(SENT(0, i32), SENT(1, t6_1), SENT(2, i32)); }
typedef struct { i32 m0[4]; } t7_10;
static void callee7(f64 a0, f64 a1, f64 a2, f64 a3, f64 a4, f64 a5, f64 a6, f64 a7, f32 a8, i32 a9, t7_10 a10, i32 a11) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_INTEGER(9, a9); SEE_BYTES(10, a10); SEE_INTEGER(11, a11); }
CALLER(7) { CALL(7)(SENT(0, f64), SENT(1, f64), SENT(2, f64), SENT(3, f64), SENT(4, f64), SENT(5, f64), SENT(6, f64), SENT(7, f64), SENT(8, f32), SENT(9, i32), SENT(10, t7_10), SENT(11, i32)); }
typedef struct { i32 m0[2]; } t8_13;
static t8_13 callee8(f64 a0, f64 a1, f64 a2, f64 a3, f64 a4, f64 a5, f64 a6, f64 a7, f32 a8, i32 a9, i32 a10, i64 a11, i32 a12) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_INTEGER(9, a9); SEE_INTEGER(10, a10); SEE_INTEGER(11, a11); SEE_INTEGER(12, a12); return SENT(RESULT, t8_13); }
CALLER(8) { SEE_BYTES(RESULT, CALL(8)(SENT(0, f64), SENT(1, f64), SENT(2, f64), SENT(3, f64), SENT(4, f64), SENT(5, f64), SENT(6, f64), SENT(7, f64), SENT(8, f32), SENT(9, i32), SENT(10, i32), SENT(11, i64), SENT(12, i32))); }
typedef struct { i32 m0; f32 m1; } t9_3;
typedef struct { f64 m0; i64 m1; } t9_6;
typedef struct { f32 m0; f32 m1; } t9_7;
typedef struct { f64 m0; f64 m1; } t9_9;
typedef struct { i8 m0[3]; } t9_11;
typedef struct { f64 m0[3]; } t9_12;
static i32 callee9(ptr a0, ...) { SEE_BYTES(0, a0); va_list list; va_start(list, a0); SEE_INTEGER(1, va_arg(list, i32)); SEE_BYTES(2, va_arg(list, f64)); SEE_BYTES(3, va_arg(list, t9_3)); SEE_INTEGER(4, va_arg(list, i64)); SEE_BYTES(5, va_arg(list, f64)); SEE_BYTES(6, va_arg(list, t9_6)); SEE_BYTES(7, va_arg(list, t9_7)); SEE_INTEGER(8, va_arg(list, i32)); SEE_BYTES(9, va_arg(list, t9_9)); SEE_BYTES(10, va_arg(list, f64)); SEE_BYTES(11, va_arg(list, t9_11)); SEE_BYTES(12, va_arg(list, t9_12)); va_end(list); return SENT(RESULT, i32); }
CALLER(9) { SEE_INTEGER(RESULT, CALL(9)(SENT(0, ptr), SENT(1, i32), SENT(2, f64), SENT(3, t9_3), SENT(4, i64), SENT(5, f64), SENT(6, t9_6), SENT(7, t9_7), SENT(8, i32), SENT(9, t9_9), SENT(10, f64), SENT(11, t9_11), SENT(12, t9_12))); }
static f64 callee10(i32 a0, ...) { SEE_INTEGER(0, a0); va_list list; va_start(list, a0); SEE_BYTES(1, va_arg(list, f64)); SEE_BYTES(2, va_arg(list, f64)); SEE_BYTES(3, va_arg(list, f64)); SEE_BYTES(4, va_arg(list, f64)); SEE_BYTES(5, va_arg(list, f64)); SEE_BYTES(6, va_arg(list, f64)); SEE_BYTES(7, va_arg(list, f64)); SEE_BYTES(8, va_arg(list, f64)); SEE_BYTES(9, va_arg(list, f64)); SEE_INTEGER(10, va_arg(list, u32)); va_end(list); return SENT(RESULT, f64); }
CALLER(10) { SEE_BYTES(RESULT, CALL(10)(SENT(0, i32), SENT(1, f64), SENT(2, f64), SENT(3, f64), SENT(4, f64), SENT(5, f64), SENT(6, f64), SENT(7, f64), SENT(8, f64), SENT(9, f64), SENT(10, u32))); }
static f32 callee11(f32 a0, f64 a1, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); va_list list; va_start(list, a1); SEE_BYTES(2, va_arg(list, f64)); va_end(list); return SENT(RESULT, f32); }
CALLER(11) { SEE_BYTES(RESULT, CALL(11)(SENT(0, f32), SENT(1, f64), SENT(2, f64))); }
static f64 callee12(f64 a0, ...) { SEE_BYTES(0, a0); va_list list; va_start(list, a0); va_end(list); return SENT(RESULT, f64); }
CALLER(12) { SEE_BYTES(RESULT, CALL(12)(SENT(0, f64))); }
typedef struct { f32 m0; f32 m1; } t13_0;
typedef struct { f32 m0; f32 m1; } t13_2;
static t13_2 callee13(t13_0 a0, i32 a1, ...) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); va_list list; va_start(list, a1); va_end(list); return SENT(RESULT, t13_2); }
CALLER(13) { SEE_BYTES(RESULT, CALL(13)(SENT(0, t13_0), SENT(1, i32))); }
typedef struct { f32 m0; } t14_1;
typedef struct { f32 m0; } t14_2;
static t14_2 callee14(i32 a0, ...) { SEE_INTEGER(0, a0); va_list list; va_start(list, a0); SEE_BYTES(1, va_arg(list, t14_1)); va_end(list); return SENT(RESULT, t14_2); }
CALLER(14) { SEE_BYTES(RESULT, CALL(14)(SENT(0, i32), SENT(1, t14_1))); }
static u32 callee15(u32 a0, i8 a1, u8 a2, i16 a3, u16 a4, bool a5, u32 a6, u32 a7, i8 a8, u32 a9, bool a10) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_INTEGER(5, a5); SEE_INTEGER(6, a6); SEE_INTEGER(7, a7); SEE_INTEGER(8, a8); SEE_INTEGER(9, a9); SEE_INTEGER(10, a10); return SENT(RESULT, u32); }
CALLER(15) { SEE_INTEGER(RESULT, CALL(15)(SENT(0, u32), SENT(1, i8), SENT(2, u8), SENT(3, i16), SENT(4, u16), SENT(5, bool), SENT(6, u32), SENT(7, u32), SENT(8, i8), SENT(9, u32), SENT(10, bool))); }
static i8 callee16(u8 a0) { SEE_INTEGER(0, a0); return SENT(RESULT, i8); }
CALLER(16) { SEE_INTEGER(RESULT, CALL(16)(SENT(0, u8))); }
static u8 callee17(i8 a0) { SEE_INTEGER(0, a0); return SENT(RESULT, u8); }
CALLER(17) { SEE_INTEGER(RESULT, CALL(17)(SENT(0, i8))); }
static i16 callee18(u16 a0) { SEE_INTEGER(0, a0); return SENT(RESULT, i16); }
CALLER(18) { SEE_INTEGER(RESULT, CALL(18)(SENT(0, u16))); }
static u16 callee19(i16 a0) { SEE_INTEGER(0, a0); return SENT(RESULT, u16); }
CALLER(19) { SEE_INTEGER(RESULT, CALL(19)(SENT(0, i16))); }
static bool callee20(bool a0) { SEE_INTEGER(0, a0); return SENT(RESULT, bool); }
CALLER(20) { SEE_INTEGER(RESULT, CALL(20)(SENT(0, bool))); }
typedef struct { f32 m0[3]; } t21_2;
typedef struct { f32 m0; f32 m1; } t21_5;
typedef struct { f32 m0[4]; } t21_6;
static t21_6 callee21(f32 a0, f64 a1, t21_2 a2, f32 a3, f32 a4, t21_5 a5) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); return SENT(RESULT, t21_6); }
CALLER(21) { SEE_BYTES(RESULT, CALL(21)(SENT(0, f32), SENT(1, f64), SENT(2, t21_2), SENT(3, f32), SENT(4, f32), SENT(5, t21_5))); }
typedef struct { f32 m0; f32 m1; } t22_1;
typedef struct { f64 m0[4]; } t22_2;
typedef struct { f64 m0[3]; } t22_3;
typedef struct { f64 m0; struct { f64 m0[2]; } m1; f64 m2; } t22_5;
static t22_5 callee22(f32 a0, t22_1 a1, t22_2 a2, t22_3 a3, f32 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t22_5); }
CALLER(22) { SEE_BYTES(RESULT, CALL(22)(SENT(0, f32), SENT(1, t22_1), SENT(2, t22_2), SENT(3, t22_3), SENT(4, f32))); }
typedef struct { f32 m0; } t23_0;
typedef struct { f64 m0; } t23_1;
typedef struct { f32 m0[1]; } t23_2;
typedef struct { f64 m0[1]; } t23_3;
typedef struct { struct { f64 m0; } m0; } t23_4;
typedef struct { struct { f32 m0; } m0; } t23_5;
static t23_5 callee23(t23_0 a0, t23_1 a1, t23_2 a2, t23_3 a3, t23_4 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t23_5); }
CALLER(23) { SEE_BYTES(RESULT, CALL(23)(SENT(0, t23_0), SENT(1, t23_1), SENT(2, t23_2), SENT(3, t23_3), SENT(4, t23_4))); }
typedef struct { f32 m0; i32 m1; } t24_0;
typedef struct { i32 m0; f32 m1; } t24_1;
typedef struct { f32 m0; f64 m1; } t24_2;
typedef struct { i8 m0; f64 m1; } t24_3;
typedef struct { f32 m0; f64 m1; } t24_4;
static t24_4 callee24(t24_0 a0, t24_1 a1, t24_2 a2, t24_3 a3) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); return SENT(RESULT, t24_4); }
CALLER(24) { SEE_BYTES(RESULT, CALL(24)(SENT(0, t24_0), SENT(1, t24_1), SENT(2, t24_2), SENT(3, t24_3))); }
typedef struct { i32 m0; f32 m1; } t25_6;
typedef struct { f32 m0; i32 m1; } t25_14;
typedef struct { f64 m0; f64 m1; } t25_15;
typedef struct { f32 m0; i32 m1; } t25_16;
typedef struct { i32 m0; f32 m1; f64 m2; i64 m3; f32 m4; } t25_17;
static t25_17 callee25(i64 a0, i64 a1, i64 a2, i64 a3, i64 a4, i32 a5, t25_6 a6, f64 a7, f64 a8, f64 a9, f64 a10, f64 a11, f64 a12, f64 a13, t25_14 a14, t25_15 a15, t25_16 a16) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_INTEGER(3, a3); SEE_INTEGER(4, a4); SEE_INTEGER(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); SEE_BYTES(12, a12); SEE_BYTES(13, a13); SEE_BYTES(14, a14); SEE_BYTES(15, a15); SEE_BYTES(16, a16); return SENT(RESULT, t25_17); }
CALLER(25) { SEE_BYTES(RESULT, CALL(25)(SENT(0, i64), SENT(1, i64), SENT(2, i64), SENT(3, i64), SENT(4, i64), SENT(5, i32), SENT(6, t25_6), SENT(7, f64), SENT(8, f64), SENT(9, f64), SENT(10, f64), SENT(11, f64), SENT(12, f64), SENT(13, f64), SENT(14, t25_14), SENT(15, t25_15), SENT(16, t25_16))); }
typedef struct { i8 m0; } t26_0;
typedef struct { i16 m0; } t26_1;
typedef struct { u8 m0[3]; } t26_2;
typedef struct { i32 m0; } t26_3;
typedef struct { i8 m0[5]; } t26_4;
typedef struct { i16 m0[3]; } t26_5;
typedef struct { u8 m0[7]; } t26_6;
typedef struct { u8 m0[3]; } t26_7;
static t26_7 callee26(t26_0 a0, t26_1 a1, t26_2 a2, t26_3 a3, t26_4 a4, t26_5 a5, t26_6 a6) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); return SENT(RESULT, t26_7); }
CALLER(26) { SEE_BYTES(RESULT, CALL(26)(SENT(0, t26_0), SENT(1, t26_1), SENT(2, t26_2), SENT(3, t26_3), SENT(4, t26_4), SENT(5, t26_5), SENT(6, t26_6))); }
typedef struct { u8 m0[9]; } t27_0;
typedef struct { i16 m0[7]; } t27_1;
typedef struct { u8 m0[15]; } t27_2;
typedef struct { u8 m0[17]; } t27_3;
typedef struct { u8 m0[15]; } t27_4;
static t27_4 callee27(t27_0 a0, t27_1 a1, t27_2 a2, t27_3 a3) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); return SENT(RESULT, t27_4); }
CALLER(27) { SEE_BYTES(RESULT, CALL(27)(SENT(0, t27_0), SENT(1, t27_1), SENT(2, t27_2), SENT(3, t27_3))); }
typedef struct { f64 m0; i8 m1[90]; f64 m2; } t28_1;
typedef struct { u8 m0[33]; } t28_3;
static t28_3 callee28(i32 a0, t28_1 a1, i32 a2) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); return SENT(RESULT, t28_3); }
CALLER(28) { SEE_BYTES(RESULT, CALL(28)(SENT(0, i32), SENT(1, t28_1), SENT(2, i32))); }
typedef struct { u16 m0; } t29_0;
typedef struct { f64 m0; f64 m1; } t29_2;
typedef struct { f64 m0; f64 m1; f64 m2; } t29_4;
typedef struct { struct { struct { i64 m0; u32 m1; } m0; i64 m1[2]; } m0; } t29_6;
typedef struct { f32 m0; i32 m1; } t29_7;
typedef struct { f64 m0[5]; struct { f64 m0; } m1; f64 m2; f64 m3; } t29_8;
typedef struct { u16 m0; } t29_10;
typedef struct { i8 m0; u16 m1; u16 m2; struct { u16 m0; struct { u16 m0; i8 m1; } m1; } m3[2]; } t29_12;
static t29_12 callee29(t29_0 a0, bool a1, t29_2 a2, f32 a3, t29_4 a4, i32 a5, ...) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_INTEGER(5, a5); va_list list; va_start(list, a5); SEE_BYTES(6, va_arg(list, t29_6)); SEE_BYTES(7, va_arg(list, t29_7)); SEE_BYTES(8, va_arg(list, t29_8)); SEE_BYTES(9, va_arg(list, f64)); SEE_BYTES(10, va_arg(list, t29_10)); SEE_INTEGER(11, va_arg(list, i64)); va_end(list); return SENT(RESULT, t29_12); }
CALLER(29) { SEE_BYTES(RESULT, CALL(29)(SENT(0, t29_0), SENT(1, bool), SENT(2, t29_2), SENT(3, f32), SENT(4, t29_4), SENT(5, i32), SENT(6, t29_6), SENT(7, t29_7), SENT(8, t29_8), SENT(9, f64), SENT(10, t29_10), SENT(11, i64))); }
typedef struct { u8 m0[2]; i32 m1; struct { u8 m0[2]; } m2; struct { i32 m0; bool m1[2]; } m3; } t30_0;
typedef struct { f32 m0; f32 m1; } t30_2;
typedef struct { f32 m0; f64 m1; } t30_3;
typedef struct { f64 m0; struct { f64 m0; } m1; } t30_7;
typedef struct { f64 m0; struct { f64 m0[3]; f64 m1[5]; } m1; } t30_8;
typedef struct { struct { i64 m0[3]; u16 m1; } m0; u32 m1; f32 m2[2]; f64 m3; } t30_10;
typedef struct { f64 m0; f64 m1[5]; } t30_11;
static f32 callee30(t30_0 a0, f32 a1, t30_2 a2, t30_3 a3, f64 a4, f64 a5, f32 a6, t30_7 a7, t30_8 a8, u16 a9, t30_10 a10, t30_11 a11) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_INTEGER(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); return SENT(RESULT, f32); }
CALLER(30) { SEE_BYTES(RESULT, CALL(30)(SENT(0, t30_0), SENT(1, f32), SENT(2, t30_2), SENT(3, t30_3), SENT(4, f64), SENT(5, f64), SENT(6, f32), SENT(7, t30_7), SENT(8, t30_8), SENT(9, u16), SENT(10, t30_10), SENT(11, t30_11))); }
typedef struct { f64 m0; } t31_0;
static void callee31(t31_0 a0, i32 a1) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); }
CALLER(31) { CALL(31)(SENT(0, t31_0), SENT(1, i32)); }
typedef struct { struct { struct { f32 m0[2]; f32 m1[2]; } m0; } m0; f32 m1; } t32_1;
static f32 callee32(f64 a0, t32_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, f32); }
CALLER(32) { SEE_BYTES(RESULT, CALL(32)(SENT(0, f64), SENT(1, t32_1))); }
typedef struct { f64 m0[2]; } t33_7;
typedef struct { i8 m0; } t33_8;
typedef struct { struct { u16 m0; } m0; } t33_10;
typedef struct { f64 m0[2]; } t33_11;
static ptr callee33(u32 a0, u8 a1, f64 a2, f64 a3, ptr a4, u32 a5, f64 a6, t33_7 a7, t33_8 a8, f32 a9, t33_10 a10, t33_11 a11) { SEE_INTEGER(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_INTEGER(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); return SENT(RESULT, ptr); }
CALLER(33) { SEE_BYTES(RESULT, CALL(33)(SENT(0, u32), SENT(1, u8), SENT(2, f64), SENT(3, f64), SENT(4, ptr), SENT(5, u32), SENT(6, f64), SENT(7, t33_7), SENT(8, t33_8), SENT(9, f32), SENT(10, t33_10), SENT(11, t33_11))); }
typedef struct { f32 m0[3]; f32 m1; f64 m2; f64 m3; } t34_1;
static i64 callee34(f32 a0, t34_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, i64); }
CALLER(34) { SEE_INTEGER(RESULT, CALL(34)(SENT(0, f32), SENT(1, t34_1))); }
typedef struct { struct { i32 m0[2]; f32 m1[2]; } m0; } t35_1;
static t35_1 callee35(f64 a0) { SEE_BYTES(0, a0); return SENT(RESULT, t35_1); }
CALLER(35) { SEE_BYTES(RESULT, CALL(35)(SENT(0, f64))); }
typedef struct { bool m0; } t36_0;
typedef struct { f32 m0; f32 m1; } t36_3;
static t36_3 callee36(t36_0 a0, f64 a1, u8 a2) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); return SENT(RESULT, t36_3); }
CALLER(36) { SEE_BYTES(RESULT, CALL(36)(SENT(0, t36_0), SENT(1, f64), SENT(2, u8))); }
typedef struct { u16 m0; } t37_0;
typedef struct { u16 m0; i8 m1; struct { u16 m0; struct { i8 m0; } m1; } m2; } t37_1;
typedef struct { struct { u16 m0; struct { i8 m0; u16 m1; } m1; } m0[2]; i8 m1[5]; } t37_2;
typedef struct { u16 m0; i8 m1; } t37_4;
typedef struct { i8 m0; } t37_5;
static t37_5 callee37(t37_0 a0, t37_1 a1, t37_2 a2, i16 a3, t37_4 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_INTEGER(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t37_5); }
CALLER(37) { SEE_BYTES(RESULT, CALL(37)(SENT(0, t37_0), SENT(1, t37_1), SENT(2, t37_2), SENT(3, i16), SENT(4, t37_4))); }
typedef struct { struct { u16 m0; u32 m1; } m0[3]; u32 m1; i64 m2; } t38_0;
static t38_0 callee38(void) { return SENT(RESULT, t38_0); }
CALLER(38) { SEE_BYTES(RESULT, CALL(38)()); }
typedef struct { struct { i8 m0; } m0; u16 m1; i8 m2; } t39_3;
typedef struct { i32 m0; struct { f64 m0; u32 m1[2]; } m1; } t39_4;
typedef struct { u16 m0; } t39_5;
typedef struct { struct { struct { f32 m0; } m0; f32 m1; } m0; f32 m1[5]; } t39_7;
static i32 callee39(ptr a0, f32 a1, ptr a2, t39_3 a3, t39_4 a4, t39_5 a5, ptr a6, t39_7 a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, i32); }
CALLER(39) { SEE_INTEGER(RESULT, CALL(39)(SENT(0, ptr), SENT(1, f32), SENT(2, ptr), SENT(3, t39_3), SENT(4, t39_4), SENT(5, t39_5), SENT(6, ptr), SENT(7, t39_7))); }
typedef struct { f64 m0; f64 m1; } t40_0;
typedef struct { f32 m0; f32 m1; struct { f32 m0; } m2; struct { f32 m0[2]; f32 m1; } m3; } t40_2;
typedef struct { f32 m0; f32 m1; struct { f32 m0; } m2; } t40_3;
typedef struct { f64 m0[2]; struct { f64 m0; struct { f32 m0; } m1; } m1; } t40_4;
typedef struct { f64 m0; struct { f64 m0; } m1; } t40_5;
typedef struct { i8 m0; ptr m1[3]; u8 m2; i8 m3[2]; } t40_7;
typedef struct { struct { u16 m0; u16 m1; } m0; } t40_8;
static t40_8 callee40(t40_0 a0, u16 a1, t40_2 a2, t40_3 a3, t40_4 a4, t40_5 a5, f32 a6, t40_7 a7) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, t40_8); }
CALLER(40) { SEE_BYTES(RESULT, CALL(40)(SENT(0, t40_0), SENT(1, u16), SENT(2, t40_2), SENT(3, t40_3), SENT(4, t40_4), SENT(5, t40_5), SENT(6, f32), SENT(7, t40_7))); }
typedef struct { f32 m0; f32 m1; f32 m2; } t41_1;
typedef struct { struct { struct { i64 m0; } m0[2]; } m0; ptr m1; } t41_2;
typedef struct { f64 m0[5]; f64 m1; struct { f64 m0; } m2; struct { f64 m0[2]; f64 m1; } m3; } t41_4;
typedef struct { struct { u32 m0; i64 m1; } m0[2]; f64 m1; } t41_5;
static f64 callee41(i16 a0, t41_1 a1, t41_2 a2, ptr a3, t41_4 a4, t41_5 a5, u32 a6, f64 a7) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_INTEGER(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, f64); }
CALLER(41) { SEE_BYTES(RESULT, CALL(41)(SENT(0, i16), SENT(1, t41_1), SENT(2, t41_2), SENT(3, ptr), SENT(4, t41_4), SENT(5, t41_5), SENT(6, u32), SENT(7, f64))); }
typedef struct { struct { u32 m0; bool m1; } m0; i64 m1; } t42_0;
typedef struct { struct { i32 m0; u32 m1; } m0; } t42_1;
typedef struct { struct { f32 m0; } m0; struct { f32 m0; f64 m1; } m1; } t42_2;
static t42_2 callee42(t42_0 a0, t42_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, t42_2); }
CALLER(42) { SEE_BYTES(RESULT, CALL(42)(SENT(0, t42_0), SENT(1, t42_1))); }
typedef struct { i16 m0; u32 m1; i32 m2; bool m3; } t43_0;
typedef struct { struct { i8 m0; u16 m1[5]; } m0; u16 m1[3]; struct { i8 m0; u16 m1; } m2; } t43_2;
typedef struct { u32 m0; u16 m1; } t43_3;
typedef struct { i64 m0; u32 m1; } t43_5;
typedef struct { f32 m0; } t43_6;
static u8 callee43(t43_0 a0, u32 a1, t43_2 a2, t43_3 a3, f32 a4, t43_5 a5, t43_6 a6, u32 a7) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); return SENT(RESULT, u8); }
CALLER(43) { SEE_INTEGER(RESULT, CALL(43)(SENT(0, t43_0), SENT(1, u32), SENT(2, t43_2), SENT(3, t43_3), SENT(4, f32), SENT(5, t43_5), SENT(6, t43_6), SENT(7, u32))); }
static ptr callee44(f32 a0, i16 a1) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); return SENT(RESULT, ptr); }
CALLER(44) { SEE_BYTES(RESULT, CALL(44)(SENT(0, f32), SENT(1, i16))); }
typedef struct { f32 m0; struct { f32 m0; } m1; } t45_5;
typedef struct { i64 m0; } t45_7;
typedef struct { struct { struct { u16 m0; i32 m1; } m0[3]; struct { u32 m0; f64 m1[2]; } m1; } m0; u16 m1; u32 m2; } t45_8;
static t45_8 callee45(f64 a0, bool a1, i64 a2, f32 a3, f64 a4, t45_5 a5, ptr a6, t45_7 a7) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, t45_8); }
CALLER(45) { SEE_BYTES(RESULT, CALL(45)(SENT(0, f64), SENT(1, bool), SENT(2, i64), SENT(3, f32), SENT(4, f64), SENT(5, t45_5), SENT(6, ptr), SENT(7, t45_7))); }
typedef struct { u16 m0; } t46_1;
static f32 callee46(u32 a0, t46_1 a1) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, f32); }
CALLER(46) { SEE_BYTES(RESULT, CALL(46)(SENT(0, u32), SENT(1, t46_1))); }
static f64 callee47(f32 a0) { SEE_BYTES(0, a0); return SENT(RESULT, f64); }
CALLER(47) { SEE_BYTES(RESULT, CALL(47)(SENT(0, f32))); }
typedef struct { f32 m0[2]; f32 m1; } t48_2;
typedef struct { u16 m0[2]; i8 m1[5]; } t48_3;
typedef struct { i8 m0; i8 m1[2]; } t48_6;
typedef struct { f64 m0[2]; f64 m1; } t48_7;
static f32 callee48(f64 a0, f64 a1, t48_2 a2, t48_3 a3, i16 a4, u16 a5, t48_6 a6, t48_7 a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_INTEGER(4, a4); SEE_INTEGER(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, f32); }
CALLER(48) { SEE_BYTES(RESULT, CALL(48)(SENT(0, f64), SENT(1, f64), SENT(2, t48_2), SENT(3, t48_3), SENT(4, i16), SENT(5, u16), SENT(6, t48_6), SENT(7, t48_7))); }
typedef struct { struct { f64 m0[2]; f64 m1; } m0[2]; } t49_0;
typedef struct { u16 m0; } t49_1;
typedef struct { struct { struct { i32 m0; } m0[5]; } m0; } t49_2;
static t49_2 callee49(t49_0 a0, t49_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, t49_2); }
CALLER(49) { SEE_BYTES(RESULT, CALL(49)(SENT(0, t49_0), SENT(1, t49_1))); }
typedef struct { f32 m0[5]; struct { f32 m0; } m1; } t50_2;
static t50_2 callee50(f32 a0, f64 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, t50_2); }
CALLER(50) { SEE_BYTES(RESULT, CALL(50)(SENT(0, f32), SENT(1, f64))); }
typedef struct { i8 m0; } t51_0;
typedef struct { f32 m0; } t51_1;
typedef struct { u16 m0; i8 m1; } t51_4;
typedef struct { struct { f32 m0; } m0; f32 m1; f32 m2; f32 m3; } t51_5;
typedef struct { i64 m0; u32 m1; } t51_8;
typedef struct { struct { f64 m0; } m0; } t51_9;
typedef struct { struct { i16 m0; } m0; u32 m1; } t51_10;
typedef struct { i8 m0; i8 m1[3]; } t51_12;
static t51_12 callee51(t51_0 a0, t51_1 a1, ptr a2, i8 a3, t51_4 a4, t51_5 a5, i8 a6, u32 a7, t51_8 a8, t51_9 a9, t51_10 a10, bool a11) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_INTEGER(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_INTEGER(6, a6); SEE_INTEGER(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_INTEGER(11, a11); return SENT(RESULT, t51_12); }
CALLER(51) { SEE_BYTES(RESULT, CALL(51)(SENT(0, t51_0), SENT(1, t51_1), SENT(2, ptr), SENT(3, i8), SENT(4, t51_4), SENT(5, t51_5), SENT(6, i8), SENT(7, u32), SENT(8, t51_8), SENT(9, t51_9), SENT(10, t51_10), SENT(11, bool))); }
static i64 callee52(void) { return SENT(RESULT, i64); }
CALLER(52) { SEE_INTEGER(RESULT, CALL(52)()); }
typedef struct { struct { f32 m0; f32 m1; } m0; f32 m1; } t53_1;
typedef struct { f32 m0; } t53_3;
typedef struct { f32 m0; f32 m1; } t53_4;
static void callee53(f32 a0, t53_1 a1, f32 a2, t53_3 a3, t53_4 a4, f64 a5, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); va_list list; va_start(list, a5); va_end(list); }
CALLER(53) { CALL(53)(SENT(0, f32), SENT(1, t53_1), SENT(2, f32), SENT(3, t53_3), SENT(4, t53_4), SENT(5, f64)); }
typedef struct { f64 m0[2]; f64 m1; } t54_0;
typedef struct { struct { i8 m0; i8 m1; } m0; struct { u16 m0; } m1; } t54_1;
typedef struct { struct { f64 m0; } m0; } t54_3;
typedef struct { f32 m0; f32 m1; f32 m2; } t54_5;
typedef struct { u32 m0; ptr m1; } t54_7;
typedef struct { bool m0; struct { struct { u8 m0[3]; } m0; u16 m1; } m1; } t54_9;
typedef struct { ptr m0[5]; i8 m1; i64 m2; u16 m3; } t54_10;
typedef struct { i32 m0; i32 m1; } t54_11;
static i8 callee54(t54_0 a0, t54_1 a1, bool a2, t54_3 a3, u8 a4, t54_5 a5, f64 a6, t54_7 a7, i32 a8, t54_9 a9, t54_10 a10, t54_11 a11) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_INTEGER(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); return SENT(RESULT, i8); }
CALLER(54) { SEE_INTEGER(RESULT, CALL(54)(SENT(0, t54_0), SENT(1, t54_1), SENT(2, bool), SENT(3, t54_3), SENT(4, u8), SENT(5, t54_5), SENT(6, f64), SENT(7, t54_7), SENT(8, i32), SENT(9, t54_9), SENT(10, t54_10), SENT(11, t54_11))); }
typedef struct { u16 m0; } t55_2;
typedef struct { f32 m0[5]; struct { f32 m0; } m1; } t55_4;
typedef struct { struct { f64 m0; f64 m1; } m0[3]; struct { f64 m0; f64 m1[5]; } m1; } t55_5;
typedef struct { i8 m0[2]; } t55_7;
typedef struct { struct { i8 m0; u16 m1; } m0; struct { u16 m0; } m1; u16 m2[2]; } t55_9;
static f64 callee55(f64 a0, i8 a1, t55_2 a2, f32 a3, t55_4 a4, t55_5 a5, ptr a6, t55_7 a7, f32 a8, t55_9 a9, i32 a10, i32 a11) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_INTEGER(10, a10); SEE_INTEGER(11, a11); return SENT(RESULT, f64); }
CALLER(55) { SEE_BYTES(RESULT, CALL(55)(SENT(0, f64), SENT(1, i8), SENT(2, t55_2), SENT(3, f32), SENT(4, t55_4), SENT(5, t55_5), SENT(6, ptr), SENT(7, t55_7), SENT(8, f32), SENT(9, t55_9), SENT(10, i32), SENT(11, i32))); }
typedef struct { struct { struct { u16 m0; u8 m1; } m0; ptr m1[3]; } m0; } t56_0;
typedef struct { f64 m0[2]; } t56_1;
static t56_1 callee56(t56_0 a0, ...) { SEE_BYTES(0, a0); va_list list; va_start(list, a0); va_end(list); return SENT(RESULT, t56_1); }
CALLER(56) { SEE_BYTES(RESULT, CALL(56)(SENT(0, t56_0))); }
static void callee57(void) {  }
CALLER(57) { CALL(57)(); }
static f64 callee58(void) { return SENT(RESULT, f64); }
CALLER(58) { SEE_BYTES(RESULT, CALL(58)()); }
typedef struct { f32 m0; } t59_2;
typedef struct { f32 m0; } t59_3;
typedef struct { f64 m0; f64 m1; } t59_5;
typedef struct { i8 m0; } t59_6;
typedef struct { u32 m0; i64 m1; } t59_7;
typedef struct { u16 m0[2]; i32 m1; } t59_10;
static void callee59(i8 a0, f32 a1, t59_2 a2, t59_3 a3, f32 a4, t59_5 a5, ...) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); va_list list; va_start(list, a5); SEE_BYTES(6, va_arg(list, t59_6)); SEE_BYTES(7, va_arg(list, t59_7)); SEE_BYTES(8, va_arg(list, ptr)); SEE_BYTES(9, va_arg(list, f64)); SEE_BYTES(10, va_arg(list, t59_10)); SEE_BYTES(11, va_arg(list, f64)); va_end(list); }
CALLER(59) { CALL(59)(SENT(0, i8), SENT(1, f32), SENT(2, t59_2), SENT(3, t59_3), SENT(4, f32), SENT(5, t59_5), SENT(6, t59_6), SENT(7, t59_7), SENT(8, ptr), SENT(9, f64), SENT(10, t59_10), SENT(11, f64)); }
typedef struct { struct { f32 m0; } m0[2]; f32 m1; struct { f32 m0[2]; } m2; } t60_0;
typedef struct { f64 m0; f64 m1; } t60_2;
typedef struct { i8 m0; } t60_3;
typedef struct { f64 m0[2]; f64 m1; struct { f64 m0; f64 m1; } m2[2]; } t60_5;
typedef struct { i8 m0; } t60_6;
typedef struct { struct { f32 m0; f64 m1; } m0; struct { struct { f64 m0; f32 m1; } m0; } m1; } t60_8;
static t60_8 callee60(t60_0 a0, f32 a1, t60_2 a2, t60_3 a3, f32 a4, t60_5 a5, t60_6 a6, f64 a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, t60_8); }
CALLER(60) { SEE_BYTES(RESULT, CALL(60)(SENT(0, t60_0), SENT(1, f32), SENT(2, t60_2), SENT(3, t60_3), SENT(4, f32), SENT(5, t60_5), SENT(6, t60_6), SENT(7, f64))); }
typedef struct { f32 m0; } t61_0;
typedef struct { f32 m0[2]; f32 m1; f32 m2; struct { struct { f32 m0; } m0; } m3; } t61_5;
typedef struct { struct { f32 m0; f32 m1; } m0; f32 m1; f32 m2; } t61_6;
typedef struct { f64 m0; f64 m1; f64 m2[2]; f64 m3; } t61_9;
static f32 callee61(t61_0 a0, f64 a1, f32 a2, f32 a3, f32 a4, t61_5 a5, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); va_list list; va_start(list, a5); SEE_BYTES(6, va_arg(list, t61_6)); SEE_BYTES(7, va_arg(list, f64)); SEE_BYTES(8, va_arg(list, f64)); SEE_BYTES(9, va_arg(list, t61_9)); va_end(list); return SENT(RESULT, f32); }
CALLER(61) { SEE_BYTES(RESULT, CALL(61)(SENT(0, t61_0), SENT(1, f64), SENT(2, f32), SENT(3, f32), SENT(4, f32), SENT(5, t61_5), SENT(6, t61_6), SENT(7, f64), SENT(8, f64), SENT(9, t61_9))); }
typedef struct { f32 m0; f32 m1; } t62_0;
typedef struct { struct { f32 m0; } m0; struct { u16 m0; u32 m1; } m1; } t62_1;
static t62_1 callee62(t62_0 a0) { SEE_BYTES(0, a0); return SENT(RESULT, t62_1); }
CALLER(62) { SEE_BYTES(RESULT, CALL(62)(SENT(0, t62_0))); }
typedef struct { f32 m0[2]; f32 m1; } t63_0;
typedef struct { f64 m0; f64 m1[2]; } t63_5;
typedef struct { f64 m0[2]; } t63_6;
typedef struct { f32 m0; f64 m1[2]; f64 m2; } t63_8;
static f64 callee63(t63_0 a0, i32 a1, u8 a2, ptr a3, u16 a4, t63_5 a5, t63_6 a6, f32 a7, t63_8 a8, ...) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); va_list list; va_start(list, a8); va_end(list); return SENT(RESULT, f64); }
CALLER(63) { SEE_BYTES(RESULT, CALL(63)(SENT(0, t63_0), SENT(1, i32), SENT(2, u8), SENT(3, ptr), SENT(4, u16), SENT(5, t63_5), SENT(6, t63_6), SENT(7, f32), SENT(8, t63_8))); }
typedef struct { u32 m0; f32 m1; f32 m2; } t64_0;
typedef struct { u16 m0; } t64_1;
typedef struct { i8 m0; i8 m1[3]; } t64_2;
typedef struct { u16 m0; u16 m1[2]; } t64_4;
static bool callee64(t64_0 a0, t64_1 a1, t64_2 a2, u32 a3, t64_4 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_INTEGER(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, bool); }
CALLER(64) { SEE_INTEGER(RESULT, CALL(64)(SENT(0, t64_0), SENT(1, t64_1), SENT(2, t64_2), SENT(3, u32), SENT(4, t64_4))); }
typedef struct { u8 m0; struct { u32 m0; bool m1; } m1; bool m2[5]; } t65_0;
typedef struct { i8 m0; u16 m1; u16 m2[2]; i8 m3; } t65_1;
typedef struct { i8 m0; i8 m1; } t65_2;
typedef struct { f64 m0; f64 m1[5]; } t65_6;
typedef struct { i32 m0; } t65_10;
typedef struct { u32 m0; } t65_14;
typedef struct { i16 m0; struct { u8 m0; } m1; u32 m2; u8 m3; } t65_15;
static t65_15 callee65(t65_0 a0, t65_1 a1, t65_2 a2, f64 a3, i32 a4, f32 a5, t65_6 a6, u16 a7, i8 a8, i64 a9, t65_10 a10, u16 a11, ptr a12, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_INTEGER(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); SEE_INTEGER(8, a8); SEE_INTEGER(9, a9); SEE_BYTES(10, a10); SEE_INTEGER(11, a11); SEE_BYTES(12, a12); va_list list; va_start(list, a12); SEE_BYTES(13, va_arg(list, ptr)); SEE_BYTES(14, va_arg(list, t65_14)); va_end(list); return SENT(RESULT, t65_15); }
CALLER(65) { SEE_BYTES(RESULT, CALL(65)(SENT(0, t65_0), SENT(1, t65_1), SENT(2, t65_2), SENT(3, f64), SENT(4, i32), SENT(5, f32), SENT(6, t65_6), SENT(7, u16), SENT(8, i8), SENT(9, i64), SENT(10, t65_10), SENT(11, u16), SENT(12, ptr), SENT(13, ptr), SENT(14, t65_14))); }
typedef struct { struct { i8 m0; } m0; i8 m1; } t66_2;
static f64 callee66(f64 a0, f64 a1, t66_2 a2) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); return SENT(RESULT, f64); }
CALLER(66) { SEE_BYTES(RESULT, CALL(66)(SENT(0, f64), SENT(1, f64), SENT(2, t66_2))); }
typedef struct { u16 m0; } t67_0;
typedef struct { u16 m0[3]; struct { i8 m0; } m1; } t67_1;
static void callee67(t67_0 a0, t67_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); }
CALLER(67) { CALL(67)(SENT(0, t67_0), SENT(1, t67_1)); }
typedef struct { f64 m0; f32 m1[5]; } t68_0;
typedef struct { f32 m0; } t68_1;
typedef struct { f64 m0; } t68_3;
typedef struct { f64 m0; f64 m1; f64 m2; } t68_4;
typedef struct { f32 m0; f32 m1; f32 m2[5]; struct { struct { f32 m0[2]; } m0; } m3; } t68_8;
static t68_8 callee68(t68_0 a0, t68_1 a1, u32 a2, t68_3 a3, t68_4 a4, u16 a5, f64 a6, f64 a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_INTEGER(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, t68_8); }
CALLER(68) { SEE_BYTES(RESULT, CALL(68)(SENT(0, t68_0), SENT(1, t68_1), SENT(2, u32), SENT(3, t68_3), SENT(4, t68_4), SENT(5, u16), SENT(6, f64), SENT(7, f64))); }
typedef struct { struct { struct { f32 m0; f32 m1; } m0; } m0; f32 m1; } t69_1;
typedef struct { f32 m0; f32 m1; f32 m2; } t69_2;
static t69_2 callee69(f32 a0, t69_1 a1) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); return SENT(RESULT, t69_2); }
CALLER(69) { SEE_BYTES(RESULT, CALL(69)(SENT(0, f32), SENT(1, t69_1))); }
static void callee70(void) {  }
CALLER(70) { CALL(70)(); }
typedef struct { struct { f32 m0; } m0; } t71_3;
typedef struct { f32 m0[2]; } t71_4;
typedef struct { f64 m0; struct { f64 m0[2]; f64 m1; } m1[2]; f64 m2; f64 m3; } t71_5;
static t71_5 callee71(f64 a0, f64 a1, i64 a2, t71_3 a3, t71_4 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t71_5); }
CALLER(71) { SEE_BYTES(RESULT, CALL(71)(SENT(0, f64), SENT(1, f64), SENT(2, i64), SENT(3, t71_3), SENT(4, t71_4))); }
typedef struct { struct { f64 m0; f64 m1; } m0; } t72_0;
typedef struct { struct { f64 m0; } m0; f64 m1; f64 m2; } t72_5;
static f64 callee72(t72_0 a0, f64 a1, f32 a2, f64 a3, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); va_list list; va_start(list, a3); SEE_BYTES(4, va_arg(list, f64)); SEE_BYTES(5, va_arg(list, t72_5)); SEE_BYTES(6, va_arg(list, f64)); va_end(list); return SENT(RESULT, f64); }
CALLER(72) { SEE_BYTES(RESULT, CALL(72)(SENT(0, t72_0), SENT(1, f64), SENT(2, f32), SENT(3, f64), SENT(4, f64), SENT(5, t72_5), SENT(6, f64))); }
typedef struct { f32 m0; struct { f32 m0; } m1; } t73_0;
typedef struct { struct { f32 m0; } m0; u32 m1; } t73_1;
typedef struct { f32 m0; f32 m1; struct { f32 m0[3]; f32 m1[2]; } m2; f32 m3; } t73_3;
typedef struct { struct { struct { f32 m0; f32 m1; } m0; } m0[5]; f32 m1; } t73_4;
typedef struct { i8 m0[2]; u16 m1; } t73_5;
typedef struct { f32 m0; } t73_6;
typedef struct { f64 m0; f32 m1; } t73_8;
static t73_8 callee73(t73_0 a0, t73_1 a1, f32 a2, t73_3 a3, t73_4 a4, t73_5 a5, t73_6 a6, bool a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_INTEGER(7, a7); return SENT(RESULT, t73_8); }
CALLER(73) { SEE_BYTES(RESULT, CALL(73)(SENT(0, t73_0), SENT(1, t73_1), SENT(2, f32), SENT(3, t73_3), SENT(4, t73_4), SENT(5, t73_5), SENT(6, t73_6), SENT(7, bool))); }
typedef struct { struct { i8 m0[3]; u16 m1; } m0; i8 m1; i8 m2[2]; } t74_1;
typedef struct { u32 m0; f32 m1; } t74_2;
typedef struct { f64 m0; f32 m1; f32 m2; } t74_7;
typedef struct { f64 m0; } t74_8;
typedef struct { i8 m0; i8 m1; } t74_10;
typedef struct { f64 m0; } t74_11;
typedef struct { f32 m0; f32 m1; } t74_13;
typedef struct { f32 m0; f32 m1[2]; } t74_15;
static i8 callee74(u16 a0, t74_1 a1, t74_2 a2, i16 a3, f64 a4, i32 a5, f32 a6, t74_7 a7, t74_8 a8, f32 a9, t74_10 a10, t74_11 a11, f64 a12, ...) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_INTEGER(3, a3); SEE_BYTES(4, a4); SEE_INTEGER(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); SEE_BYTES(12, a12); va_list list; va_start(list, a12); SEE_BYTES(13, va_arg(list, t74_13)); SEE_BYTES(14, va_arg(list, f64)); SEE_BYTES(15, va_arg(list, t74_15)); SEE_BYTES(16, va_arg(list, ptr)); SEE_BYTES(17, va_arg(list, f64)); va_end(list); return SENT(RESULT, i8); }
CALLER(74) { SEE_INTEGER(RESULT, CALL(74)(SENT(0, u16), SENT(1, t74_1), SENT(2, t74_2), SENT(3, i16), SENT(4, f64), SENT(5, i32), SENT(6, f32), SENT(7, t74_7), SENT(8, t74_8), SENT(9, f32), SENT(10, t74_10), SENT(11, t74_11), SENT(12, f64), SENT(13, t74_13), SENT(14, f64), SENT(15, t74_15), SENT(16, ptr), SENT(17, f64))); }
typedef struct { f32 m0[2]; struct { f64 m0[2]; f32 m1[2]; } m1; } t75_1;
static t75_1 callee75(f64 a0) { SEE_BYTES(0, a0); return SENT(RESULT, t75_1); }
CALLER(75) { SEE_BYTES(RESULT, CALL(75)(SENT(0, f64))); }
typedef struct { f64 m0; } t76_2;
static f32 callee76(f64 a0, f32 a1, t76_2 a2, f32 a3, f32 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, f32); }
CALLER(76) { SEE_BYTES(RESULT, CALL(76)(SENT(0, f64), SENT(1, f32), SENT(2, t76_2), SENT(3, f32), SENT(4, f32))); }
static f32 callee77(ptr a0) { SEE_BYTES(0, a0); return SENT(RESULT, f32); }
CALLER(77) { SEE_BYTES(RESULT, CALL(77)(SENT(0, ptr))); }
typedef struct { struct { f32 m0; f32 m1; } m0[3]; f32 m1; } t78_0;
typedef struct { f32 m0; struct { f64 m0; f64 m1; } m1; f32 m2; f32 m3; } t78_3;
typedef struct { bool m0; u16 m1; u8 m2; } t78_5;
static t78_5 callee78(t78_0 a0, f32 a1, u32 a2, t78_3 a3, f64 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t78_5); }
CALLER(78) { SEE_BYTES(RESULT, CALL(78)(SENT(0, t78_0), SENT(1, f32), SENT(2, u32), SENT(3, t78_3), SENT(4, f64))); }
typedef struct { f32 m0; f32 m1; f32 m2[5]; f32 m3[3]; } t79_2;
static u8 callee79(u32 a0, f64 a1, t79_2 a2) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); return SENT(RESULT, u8); }
CALLER(79) { SEE_INTEGER(RESULT, CALL(79)(SENT(0, u32), SENT(1, f64), SENT(2, t79_2))); }
typedef struct { f64 m0; f64 m1[2]; } t80_0;
typedef struct { f32 m0; f32 m1; } t80_3;
typedef struct { f64 m0; f64 m1; f64 m2[2]; struct { struct { f64 m0[2]; f64 m1; } m0; f64 m1[5]; } m3[2]; } t80_5;
typedef struct { f32 m0[2]; f32 m1; f32 m2; f32 m3[3]; } t80_8;
static t80_8 callee80(t80_0 a0, f64 a1, f64 a2, t80_3 a3, f64 a4, t80_5 a5, i64 a6, f64 a7) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_INTEGER(6, a6); SEE_BYTES(7, a7); return SENT(RESULT, t80_8); }
CALLER(80) { SEE_BYTES(RESULT, CALL(80)(SENT(0, t80_0), SENT(1, f64), SENT(2, f64), SENT(3, t80_3), SENT(4, f64), SENT(5, t80_5), SENT(6, i64), SENT(7, f64))); }
typedef struct { f32 m0; f64 m1; f64 m2; } t81_0;
typedef struct { u16 m0[2]; i32 m1[5]; f32 m2[3]; } t81_2;
typedef struct { f32 m0; f32 m1; } t81_4;
static i64 callee81(t81_0 a0, u32 a1, t81_2 a2, f64 a3, ...) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); va_list list; va_start(list, a3); SEE_BYTES(4, va_arg(list, t81_4)); va_end(list); return SENT(RESULT, i64); }
CALLER(81) { SEE_INTEGER(RESULT, CALL(81)(SENT(0, t81_0), SENT(1, u32), SENT(2, t81_2), SENT(3, f64), SENT(4, t81_4))); }
typedef struct { f64 m0; struct { f64 m0; } m1[5]; f64 m2; } t82_1;
static f32 callee82(f64 a0, t82_1 a1, u8 a2) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_INTEGER(2, a2); return SENT(RESULT, f32); }
CALLER(82) { SEE_BYTES(RESULT, CALL(82)(SENT(0, f64), SENT(1, t82_1), SENT(2, u8))); }
typedef struct { f64 m0; struct { struct { f32 m0; } m0; } m1; } t83_0;
typedef struct { i8 m0; struct { u16 m0; } m1[2]; } t83_1;
typedef struct { u16 m0; u16 m1; u16 m2; } t83_2;
static u32 callee83(t83_0 a0, t83_1 a1, t83_2 a2, ...) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); va_list list; va_start(list, a2); SEE_INTEGER(3, va_arg(list, i32)); va_end(list); return SENT(RESULT, u32); }
CALLER(83) { SEE_INTEGER(RESULT, CALL(83)(SENT(0, t83_0), SENT(1, t83_1), SENT(2, t83_2), SENT(3, i32))); }
typedef struct { i8 m0; i8 m1; i8 m2[5]; } t84_2;
typedef struct { f64 m0[2]; } t84_3;
typedef struct { f64 m0; } t84_4;
typedef struct { f64 m0; f64 m1; f64 m2; } t84_5;
typedef struct { f64 m0; f64 m1[2]; } t84_6;
typedef struct { bool m0; u16 m1[2]; } t84_8;
typedef struct { f32 m0; } t84_9;
typedef struct { f64 m0[5]; f64 m1; f64 m2; f64 m3; } t84_10;
typedef struct { f64 m0; f64 m1; } t84_13;
typedef struct { i8 m0; i8 m1; i8 m2; i8 m3; } t84_14;
typedef struct { f64 m0; f64 m1[2]; } t84_15;
typedef struct { f64 m0; } t84_16;
typedef struct { u8 m0; u8 m1; } t84_18;
typedef struct { u32 m0; } t84_20;
typedef struct { f32 m0; } t84_21;
static t84_21 callee84(bool a0, f64 a1, t84_2 a2, t84_3 a3, t84_4 a4, t84_5 a5, t84_6 a6, f32 a7, t84_8 a8, t84_9 a9, t84_10 a10, bool a11, i64 a12, ...) { SEE_INTEGER(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_BYTES(5, a5); SEE_BYTES(6, a6); SEE_BYTES(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_INTEGER(11, a11); SEE_INTEGER(12, a12); va_list list; va_start(list, a12); SEE_BYTES(13, va_arg(list, t84_13)); SEE_BYTES(14, va_arg(list, t84_14)); SEE_BYTES(15, va_arg(list, t84_15)); SEE_BYTES(16, va_arg(list, t84_16)); SEE_BYTES(17, va_arg(list, f64)); SEE_BYTES(18, va_arg(list, t84_18)); SEE_BYTES(19, va_arg(list, f64)); SEE_BYTES(20, va_arg(list, t84_20)); va_end(list); return SENT(RESULT, t84_21); }
CALLER(84) { SEE_BYTES(RESULT, CALL(84)(SENT(0, bool), SENT(1, f64), SENT(2, t84_2), SENT(3, t84_3), SENT(4, t84_4), SENT(5, t84_5), SENT(6, t84_6), SENT(7, f32), SENT(8, t84_8), SENT(9, t84_9), SENT(10, t84_10), SENT(11, bool), SENT(12, i64), SENT(13, t84_13), SENT(14, t84_14), SENT(15, t84_15), SENT(16, t84_16), SENT(17, f64), SENT(18, t84_18), SENT(19, f64), SENT(20, t84_20))); }
typedef struct { f32 m0[2]; f64 m1; } t85_2;
typedef struct { i8 m0; u16 m1; u16 m2; i8 m3; } t85_4;
typedef struct { f64 m0; struct { struct { f64 m0; } m0; struct { f64 m0; } m1; } m1; } t85_5;
static t85_5 callee85(f32 a0, f32 a1, t85_2 a2, f64 a3, t85_4 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t85_5); }
CALLER(85) { SEE_BYTES(RESULT, CALL(85)(SENT(0, f32), SENT(1, f32), SENT(2, t85_2), SENT(3, f64), SENT(4, t85_4))); }
typedef struct { u16 m0; u16 m1; struct { u16 m0[2]; u16 m1; } m2; u16 m3; } t86_0;
typedef struct { u16 m0[2]; } t86_3;
typedef struct { u16 m0; } t86_4;
typedef struct { i32 m0; struct { ptr m0; i64 m1; } m1; struct { bool m0; } m2; u32 m3; } t86_8;
typedef struct { bool m0; i64 m1; } t86_9;
typedef struct { i8 m0[2]; } t86_10;
typedef struct { i8 m0; } t86_11;
typedef struct { f64 m0[3]; } t86_12;
static t86_12 callee86(t86_0 a0, i16 a1, u8 a2, t86_3 a3, t86_4 a4, u16 a5, i8 a6, i32 a7, t86_8 a8, t86_9 a9, t86_10 a10, t86_11 a11) { SEE_BYTES(0, a0); SEE_INTEGER(1, a1); SEE_INTEGER(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); SEE_INTEGER(5, a5); SEE_INTEGER(6, a6); SEE_INTEGER(7, a7); SEE_BYTES(8, a8); SEE_BYTES(9, a9); SEE_BYTES(10, a10); SEE_BYTES(11, a11); return SENT(RESULT, t86_12); }
CALLER(86) { SEE_BYTES(RESULT, CALL(86)(SENT(0, t86_0), SENT(1, i16), SENT(2, u8), SENT(3, t86_3), SENT(4, t86_4), SENT(5, u16), SENT(6, i8), SENT(7, i32), SENT(8, t86_8), SENT(9, t86_9), SENT(10, t86_10), SENT(11, t86_11))); }
static f64 callee87(void) { return SENT(RESULT, f64); }
CALLER(87) { SEE_BYTES(RESULT, CALL(87)()); }
typedef struct { f32 m0[3]; f32 m1[2]; } t88_1;
typedef struct { f64 m0[5]; f64 m1; f64 m2; f64 m3; } t88_2;
typedef struct { f32 m0[2]; struct { f32 m0; f32 m1; } m1; struct { f32 m0; } m2; f32 m3; } t88_3;
typedef struct { f64 m0; } t88_5;
static t88_5 callee88(f64 a0, t88_1 a1, t88_2 a2, t88_3 a3, f64 a4) { SEE_BYTES(0, a0); SEE_BYTES(1, a1); SEE_BYTES(2, a2); SEE_BYTES(3, a3); SEE_BYTES(4, a4); return SENT(RESULT, t88_5); }
CALLER(88) { SEE_BYTES(RESULT, CALL(88)(SENT(0, f64), SENT(1, t88_1), SENT(2, t88_2), SENT(3, t88_3), SENT(4, f64))); }
const c_case cases[] = {
    CASE(0, "struct_meets_the_last_argument_register", "(i64, i64, i64, i64, i64, f32, {i64, i64}, i64) -> i64", sizeof(t0_6)),
    CASE(1, "struct_meets_the_last_argument_register", "(i64, i64, i64, i64, i64, f32, {i64, f64}, i64) -> i64", sizeof(t1_6)),
    CASE(2, "struct_meets_the_last_argument_register", "(i64, i64, i64, i64, i64, f32, {f64, i32}, i64, f64) -> {i64[3]}", sizeof(t2_6) + sizeof(t2_9)),
    CASE(3, "struct_meets_the_last_argument_register", "(i64, i64, i64, i64, i64, i32, i32, {i64, i32}, i32)", sizeof(t3_7)),
    CASE(4, "struct_meets_the_last_argument_register", "(f64, f64, f64, f64, f64, f64, f64, {f64, f64}, f64, {f32, i32})", sizeof(t4_7) + sizeof(t4_9)),
    CASE(5, "struct_meets_the_last_argument_register", "(i32, i32, i32, {i32, i32, i8}, i32)", sizeof(t5_3)),
    CASE(6, "struct_meets_the_last_argument_register", "(i32, {i64, i32}, i32)", sizeof(t6_1)),
    CASE(7, "struct_meets_the_last_argument_register", "(f64, f64, f64, f64, f64, f64, f64, f64, f32, i32, {i32[4]}, i32)", sizeof(t7_10)),
    CASE(8, "struct_meets_the_last_argument_register", "(f64, f64, f64, f64, f64, f64, f64, f64, f32, i32, i32, i64, i32) -> {i32[2]}", sizeof(t8_13)),
    CASE(9, "variadic_call", "(ptr, ..., i32, f64, {i32, f32}, i64, f64, {f64, i64}, {f32, f32}, i32, {f64, f64}, f64, {i8[3]}, {f64[3]}) -> i32", sizeof(t9_3) + sizeof(t9_6) + sizeof(t9_7) + sizeof(t9_9) + sizeof(t9_11) + sizeof(t9_12)),
    CASE(10, "variadic_call", "(i32, ..., f64, f64, f64, f64, f64, f64, f64, f64, f64, u32) -> f64", 0),
    CASE(11, "variadic_call", "(f32, f64, ..., f64) -> f32", 0),
    CASE(12, "variadic_call", "(f64, ...) -> f64", 0),
    CASE(13, "variadic_call", "({f32, f32}, i32, ...) -> {f32, f32}", sizeof(t13_0) + sizeof(t13_2)),
    CASE(14, "variadic_call", "(i32, ..., {f32}) -> {f32}", sizeof(t14_1) + sizeof(t14_2)),
    CASE(15, "small_integers", "(u32, i8, u8, i16, u16, bool, u32, u32, i8, u32, bool) -> u32", 0),
    CASE(16, "small_integers", "(u8) -> i8", 0),
    CASE(17, "small_integers", "(i8) -> u8", 0),
    CASE(18, "small_integers", "(u16) -> i16", 0),
    CASE(19, "small_integers", "(i16) -> u16", 0),
    CASE(20, "small_integers", "(bool) -> bool", 0),
    CASE(21, "float_aggregates", "(f32, f64, {f32[3]}, f32, f32, {f32, f32}) -> {f32[4]}", sizeof(t21_2) + sizeof(t21_5) + sizeof(t21_6)),
    CASE(22, "float_aggregates", "(f32, {f32, f32}, {f64[4]}, {f64[3]}, f32) -> {f64, {f64[2]}, f64}", sizeof(t22_1) + sizeof(t22_2) + sizeof(t22_3) + sizeof(t22_5)),
    CASE(23, "float_aggregates", "({f32}, {f64}, {f32[1]}, {f64[1]}, {{f64}}) -> {{f32}}", sizeof(t23_0) + sizeof(t23_1) + sizeof(t23_2) + sizeof(t23_3) + sizeof(t23_4) + sizeof(t23_5)),
    CASE(24, "float_aggregates", "({f32, i32}, {i32, f32}, {f32, f64}, {i8, f64}) -> {f32, f64}", sizeof(t24_0) + sizeof(t24_1) + sizeof(t24_2) + sizeof(t24_3) + sizeof(t24_4)),
    CASE(25, "float_aggregates", "(i64, i64, i64, i64, i64, i32, {i32, f32}, f64, f64, f64, f64, f64, f64, f64, {f32, i32}, {f64, f64}, {f32, i32}) -> {i32, f32, f64, i64, f32}", sizeof(t25_6) + sizeof(t25_14) + sizeof(t25_15) + sizeof(t25_16) + sizeof(t25_17)),
    CASE(26, "odd_sizes", "({i8}, {i16}, {u8[3]}, {i32}, {i8[5]}, {i16[3]}, {u8[7]}) -> {u8[3]}", sizeof(t26_0) + sizeof(t26_1) + sizeof(t26_2) + sizeof(t26_3) + sizeof(t26_4) + sizeof(t26_5) + sizeof(t26_6) + sizeof(t26_7)),
    CASE(27, "odd_sizes", "({u8[9]}, {i16[7]}, {u8[15]}, {u8[17]}) -> {u8[15]}", sizeof(t27_0) + sizeof(t27_1) + sizeof(t27_2) + sizeof(t27_3) + sizeof(t27_4)),
    CASE(28, "odd_sizes", "(i32, {f64, i8[90], f64}, i32) -> {u8[33]}", sizeof(t28_1) + sizeof(t28_3)),
    CASE(29, "random", "({u16}, bool, {f64, f64}, f32, {f64, f64, f64}, i32, ..., {{{i64, u32}, i64[2]}}, {f32, i32}, {f64[5], {f64}, f64, f64}, f64, {u16}, i64) -> {i8, u16, u16, {u16, {u16, i8}}[2]}", sizeof(t29_0) + sizeof(t29_2) + sizeof(t29_4) + sizeof(t29_6) + sizeof(t29_7) + sizeof(t29_8) + sizeof(t29_10) + sizeof(t29_12)),
    CASE(30, "random", "({u8[2], i32, {u8[2]}, {i32, bool[2]}}, f32, {f32, f32}, {f32, f64}, f64, f64, f32, {f64, {f64}}, {f64, {f64[3], f64[5]}}, u16, {{i64[3], u16}, u32, f32[2], f64}, {f64, f64[5]}) -> f32", sizeof(t30_0) + sizeof(t30_2) + sizeof(t30_3) + sizeof(t30_7) + sizeof(t30_8) + sizeof(t30_10) + sizeof(t30_11)),
    CASE(31, "random", "({f64}, i32)", sizeof(t31_0)),
    CASE(32, "random", "(f64, {{{f32[2], f32[2]}}, f32}) -> f32", sizeof(t32_1)),
    CASE(33, "random", "(u32, u8, f64, f64, ptr, u32, f64, {f64[2]}, {i8}, f32, {{u16}}, {f64[2]}) -> ptr", sizeof(t33_7) + sizeof(t33_8) + sizeof(t33_10) + sizeof(t33_11)),
    CASE(34, "random", "(f32, {f32[3], f32, f64, f64}) -> i64", sizeof(t34_1)),
    CASE(35, "random", "(f64) -> {{i32[2], f32[2]}}", sizeof(t35_1)),
    CASE(36, "random", "({bool}, f64, u8) -> {f32, f32}", sizeof(t36_0) + sizeof(t36_3)),
    CASE(37, "random", "({u16}, {u16, i8, {u16, {i8}}}, {{u16, {i8, u16}}[2], i8[5]}, i16, {u16, i8}) -> {i8}", sizeof(t37_0) + sizeof(t37_1) + sizeof(t37_2) + sizeof(t37_4) + sizeof(t37_5)),
    CASE(38, "random", "() -> {{u16, u32}[3], u32, i64}", sizeof(t38_0)),
    CASE(39, "random", "(ptr, f32, ptr, {{i8}, u16, i8}, {i32, {f64, u32[2]}}, {u16}, ptr, {{{f32}, f32}, f32[5]}) -> i32", sizeof(t39_3) + sizeof(t39_4) + sizeof(t39_5) + sizeof(t39_7)),
    CASE(40, "random", "({f64, f64}, u16, {f32, f32, {f32}, {f32[2], f32}}, {f32, f32, {f32}}, {f64[2], {f64, {f32}}}, {f64, {f64}}, f32, {i8, ptr[3], u8, i8[2]}) -> {{u16, u16}}", sizeof(t40_0) + sizeof(t40_2) + sizeof(t40_3) + sizeof(t40_4) + sizeof(t40_5) + sizeof(t40_7) + sizeof(t40_8)),
    CASE(41, "random", "(i16, {f32, f32, f32}, {{{i64}[2]}, ptr}, ptr, {f64[5], f64, {f64}, {f64[2], f64}}, {{u32, i64}[2], f64}, u32, f64) -> f64", sizeof(t41_1) + sizeof(t41_2) + sizeof(t41_4) + sizeof(t41_5)),
    CASE(42, "random", "({{u32, bool}, i64}, {{i32, u32}}) -> {{f32}, {f32, f64}}", sizeof(t42_0) + sizeof(t42_1) + sizeof(t42_2)),
    CASE(43, "random", "({i16, u32, i32, bool}, u32, {{i8, u16[5]}, u16[3], {i8, u16}}, {u32, u16}, f32, {i64, u32}, {f32}, u32) -> u8", sizeof(t43_0) + sizeof(t43_2) + sizeof(t43_3) + sizeof(t43_5) + sizeof(t43_6)),
    CASE(44, "random", "(f32, i16) -> ptr", 0),
    CASE(45, "random", "(f64, bool, i64, f32, f64, {f32, {f32}}, ptr, {i64}) -> {{{u16, i32}[3], {u32, f64[2]}}, u16, u32}", sizeof(t45_5) + sizeof(t45_7) + sizeof(t45_8)),
    CASE(46, "random", "(u32, {u16}) -> f32", sizeof(t46_1)),
    CASE(47, "random", "(f32) -> f64", 0),
    CASE(48, "random", "(f64, f64, {f32[2], f32}, {u16[2], i8[5]}, i16, u16, {i8, i8[2]}, {f64[2], f64}) -> f32", sizeof(t48_2) + sizeof(t48_3) + sizeof(t48_6) + sizeof(t48_7)),
    CASE(49, "random", "({{f64[2], f64}[2]}, {u16}) -> {{{i32}[5]}}", sizeof(t49_0) + sizeof(t49_1) + sizeof(t49_2)),
    CASE(50, "random", "(f32, f64) -> {f32[5], {f32}}", sizeof(t50_2)),
    CASE(51, "random", "({i8}, {f32}, ptr, i8, {u16, i8}, {{f32}, f32, f32, f32}, i8, u32, {i64, u32}, {{f64}}, {{i16}, u32}, bool) -> {i8, i8[3]}", sizeof(t51_0) + sizeof(t51_1) + sizeof(t51_4) + sizeof(t51_5) + sizeof(t51_8) + sizeof(t51_9) + sizeof(t51_10) + sizeof(t51_12)),
    CASE(52, "random", "() -> i64", 0),
    CASE(53, "random", "(f32, {{f32, f32}, f32}, f32, {f32}, {f32, f32}, f64, ...)", sizeof(t53_1) + sizeof(t53_3) + sizeof(t53_4)),
    CASE(54, "random", "({f64[2], f64}, {{i8, i8}, {u16}}, bool, {{f64}}, u8, {f32, f32, f32}, f64, {u32, ptr}, i32, {bool, {{u8[3]}, u16}}, {ptr[5], i8, i64, u16}, {i32, i32}) -> i8", sizeof(t54_0) + sizeof(t54_1) + sizeof(t54_3) + sizeof(t54_5) + sizeof(t54_7) + sizeof(t54_9) + sizeof(t54_10) + sizeof(t54_11)),
    CASE(55, "random", "(f64, i8, {u16}, f32, {f32[5], {f32}}, {{f64, f64}[3], {f64, f64[5]}}, ptr, {i8[2]}, f32, {{i8, u16}, {u16}, u16[2]}, i32, i32) -> f64", sizeof(t55_2) + sizeof(t55_4) + sizeof(t55_5) + sizeof(t55_7) + sizeof(t55_9)),
    CASE(56, "random", "({{{u16, u8}, ptr[3]}}, ...) -> {f64[2]}", sizeof(t56_0) + sizeof(t56_1)),
    CASE(57, "random", "()", 0),
    CASE(58, "random", "() -> f64", 0),
    CASE(59, "random", "(i8, f32, {f32}, {f32}, f32, {f64, f64}, ..., {i8}, {u32, i64}, ptr, f64, {u16[2], i32}, f64)", sizeof(t59_2) + sizeof(t59_3) + sizeof(t59_5) + sizeof(t59_6) + sizeof(t59_7) + sizeof(t59_10)),
    CASE(60, "random", "({{f32}[2], f32, {f32[2]}}, f32, {f64, f64}, {i8}, f32, {f64[2], f64, {f64, f64}[2]}, {i8}, f64) -> {{f32, f64}, {{f64, f32}}}", sizeof(t60_0) + sizeof(t60_2) + sizeof(t60_3) + sizeof(t60_5) + sizeof(t60_6) + sizeof(t60_8)),
    CASE(61, "random", "({f32}, f64, f32, f32, f32, {f32[2], f32, f32, {{f32}}}, ..., {{f32, f32}, f32, f32}, f64, f64, {f64, f64, f64[2], f64}) -> f32", sizeof(t61_0) + sizeof(t61_5) + sizeof(t61_6) + sizeof(t61_9)),
    CASE(62, "random", "({f32, f32}) -> {{f32}, {u16, u32}}", sizeof(t62_0) + sizeof(t62_1)),
    CASE(63, "random", "({f32[2], f32}, i32, u8, ptr, u16, {f64, f64[2]}, {f64[2]}, f32, {f32, f64[2], f64}, ...) -> f64", sizeof(t63_0) + sizeof(t63_5) + sizeof(t63_6) + sizeof(t63_8)),
    CASE(64, "random", "({u32, f32, f32}, {u16}, {i8, i8[3]}, u32, {u16, u16[2]}) -> bool", sizeof(t64_0) + sizeof(t64_1) + sizeof(t64_2) + sizeof(t64_4)),
    CASE(65, "random", "({u8, {u32, bool}, bool[5]}, {i8, u16, u16[2], i8}, {i8, i8}, f64, i32, f32, {f64, f64[5]}, u16, i8, i64, {i32}, u16, ptr, ..., ptr, {u32}) -> {i16, {u8}, u32, u8}", sizeof(t65_0) + sizeof(t65_1) + sizeof(t65_2) + sizeof(t65_6) + sizeof(t65_10) + sizeof(t65_14) + sizeof(t65_15)),
    CASE(66, "random", "(f64, f64, {{i8}, i8}) -> f64", sizeof(t66_2)),
    CASE(67, "random", "({u16}, {u16[3], {i8}})", sizeof(t67_0) + sizeof(t67_1)),
    CASE(68, "random", "({f64, f32[5]}, {f32}, u32, {f64}, {f64, f64, f64}, u16, f64, f64) -> {f32, f32, f32[5], {{f32[2]}}}", sizeof(t68_0) + sizeof(t68_1) + sizeof(t68_3) + sizeof(t68_4) + sizeof(t68_8)),
    CASE(69, "random", "(f32, {{{f32, f32}}, f32}) -> {f32, f32, f32}", sizeof(t69_1) + sizeof(t69_2)),
    CASE(70, "random", "()", 0),
    CASE(71, "random", "(f64, f64, i64, {{f32}}, {f32[2]}) -> {f64, {f64[2], f64}[2], f64, f64}", sizeof(t71_3) + sizeof(t71_4) + sizeof(t71_5)),
    CASE(72, "random", "({{f64, f64}}, f64, f32, f64, ..., f64, {{f64}, f64, f64}, f64) -> f64", sizeof(t72_0) + sizeof(t72_5)),
    CASE(73, "random", "({f32, {f32}}, {{f32}, u32}, f32, {f32, f32, {f32[3], f32[2]}, f32}, {{{f32, f32}}[5], f32}, {i8[2], u16}, {f32}, bool) -> {f64, f32}", sizeof(t73_0) + sizeof(t73_1) + sizeof(t73_3) + sizeof(t73_4) + sizeof(t73_5) + sizeof(t73_6) + sizeof(t73_8)),
    CASE(74, "random", "(u16, {{i8[3], u16}, i8, i8[2]}, {u32, f32}, i16, f64, i32, f32, {f64, f32, f32}, {f64}, f32, {i8, i8}, {f64}, f64, ..., {f32, f32}, f64, {f32, f32[2]}, ptr, f64) -> i8", sizeof(t74_1) + sizeof(t74_2) + sizeof(t74_7) + sizeof(t74_8) + sizeof(t74_10) + sizeof(t74_11) + sizeof(t74_13) + sizeof(t74_15)),
    CASE(75, "random", "(f64) -> {f32[2], {f64[2], f32[2]}}", sizeof(t75_1)),
    CASE(76, "random", "(f64, f32, {f64}, f32, f32) -> f32", sizeof(t76_2)),
    CASE(77, "random", "(ptr) -> f32", 0),
    CASE(78, "random", "({{f32, f32}[3], f32}, f32, u32, {f32, {f64, f64}, f32, f32}, f64) -> {bool, u16, u8}", sizeof(t78_0) + sizeof(t78_3) + sizeof(t78_5)),
    CASE(79, "random", "(u32, f64, {f32, f32, f32[5], f32[3]}) -> u8", sizeof(t79_2)),
    CASE(80, "random", "({f64, f64[2]}, f64, f64, {f32, f32}, f64, {f64, f64, f64[2], {{f64[2], f64}, f64[5]}[2]}, i64, f64) -> {f32[2], f32, f32, f32[3]}", sizeof(t80_0) + sizeof(t80_3) + sizeof(t80_5) + sizeof(t80_8)),
    CASE(81, "random", "({f32, f64, f64}, u32, {u16[2], i32[5], f32[3]}, f64, ..., {f32, f32}) -> i64", sizeof(t81_0) + sizeof(t81_2) + sizeof(t81_4)),
    CASE(82, "random", "(f64, {f64, {f64}[5], f64}, u8) -> f32", sizeof(t82_1)),
    CASE(83, "random", "({f64, {{f32}}}, {i8, {u16}[2]}, {u16, u16, u16}, ..., i32) -> u32", sizeof(t83_0) + sizeof(t83_1) + sizeof(t83_2)),
    CASE(84, "random", "(bool, f64, {i8, i8, i8[5]}, {f64[2]}, {f64}, {f64, f64, f64}, {f64, f64[2]}, f32, {bool, u16[2]}, {f32}, {f64[5], f64, f64, f64}, bool, i64, ..., {f64, f64}, {i8, i8, i8, i8}, {f64, f64[2]}, {f64}, f64, {u8, u8}, f64, {u32}) -> {f32}", sizeof(t84_2) + sizeof(t84_3) + sizeof(t84_4) + sizeof(t84_5) + sizeof(t84_6) + sizeof(t84_8) + sizeof(t84_9) + sizeof(t84_10) + sizeof(t84_13) + sizeof(t84_14) + sizeof(t84_15) + sizeof(t84_16) + sizeof(t84_18) + sizeof(t84_20) + sizeof(t84_21)),
    CASE(85, "random", "(f32, f32, {f32[2], f64}, f64, {i8, u16, u16, i8}) -> {f64, {{f64}, {f64}}}", sizeof(t85_2) + sizeof(t85_4) + sizeof(t85_5)),
    CASE(86, "random", "({u16, u16, {u16[2], u16}, u16}, i16, u8, {u16[2]}, {u16}, u16, i8, i32, {i32, {ptr, i64}, {bool}, u32}, {bool, i64}, {i8[2]}, {i8}) -> {f64[3]}", sizeof(t86_0) + sizeof(t86_3) + sizeof(t86_4) + sizeof(t86_8) + sizeof(t86_9) + sizeof(t86_10) + sizeof(t86_11) + sizeof(t86_12)),
    CASE(87, "random", "() -> f64", 0),
    CASE(88, "random", "(f64, {f32[3], f32[2]}, {f64[5], f64, f64, f64}, {f32[2], {f32, f32}, {f32}, f32}, f64) -> {f64}", sizeof(t88_1) + sizeof(t88_2) + sizeof(t88_3) + sizeof(t88_5)),
};
