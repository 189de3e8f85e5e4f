/* The GPU Challenge toolkit. Link with -L. -lgpucapi. */

#ifndef GPUCAPI_H
#define GPUCAPI_H

/* CUDA 13 dropped these names. */
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset

#ifdef __cplusplus
extern "C" {
#endif

/* Carry the ink f along the steady velocity (u, v), for nt steps of dt, on nx by ny cells of dx by dy. */
struct problem { /* NOLINT(readability-identifier-naming): the name of 2010 */
  int prno, nx, ny, nt;
  float dx, dy, dt;
  float *u, *v, *f; /* f[nx*jy + jx], in host memory. You may write to them, but not replace the pointers. */
};

/* Call each of these three once, in this order, with the same problem number. */

/* Fills in *pp and starts the clock. Returns 0, or prints why it cannot and exits. */
int tk_init(int prno, struct problem* pp);
/* Stops the clock, and checks the nx*ny values at ans, in host memory. Returns 0 if they pass. */
int tk_answer(int prno, float* ans);
/* Frees u, v and f. */
int tk_finalize(int prno, struct problem* pp);

/* Writes f as an 8-bit BMP, with mul by mul pixels a cell and jy = 0 at the bottom. The colours of the file `palette`
   run from fmin to fmax; without one, the picture is grey. */
void tk_bmp_r8(int nx, int ny, float* f, int mul, float fmax, float fmin, char* filename, char* palette);

#ifdef __cplusplus
}
#endif

#endif
