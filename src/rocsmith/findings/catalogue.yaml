# The catalogue of findings. Causes stand before their consequences, and are reported in that order.
# `fix` is for whoever builds the software, and `user` for whoever only uses it. Both may name
# $component and $target. $override is a sentence: whether another target's code runs on the card.

dependency-unsatisfiable:
  severity: error
  cause: A package depends on something that its distribution does not have.
  fix: correct its dependencies, or build it for this release of the distribution.
  user: take all ROCm packages from one repository, made for your release of the distribution. Remove those of any other first.
package-conflict:
  severity: error
  cause: Two packages own the same file, or exclude each other.
  fix: give the file to one package, or declare that one replaces the other.
  user: remove the packages of the older or other ROCm installation, and install again.
library-damaged:
  severity: error
  cause: A library or a code object cannot be loaded.
  fix: ship the whole file. Look for an interrupted copy, a full disk, or a link to a file left out.
  user: check that the disk has room, and install the package again.

library-unresolved:
  severity: error
  cause: A library, a symbol or a symbol version that is needed is not there.
  fix: add the package that provides it to the dependencies, or rebuild against the one that ships.
  user: install the package that has it, from the ROCm release that $component was built for. If it is installed, add its folder to LD_LIBRARY_PATH.

executable-stack:
  severity: error
  cause: A library asks for an executable stack, which glibc 2.41 and later refuse.
  fix: link it with -Wl,-z,noexecstack.
  user: run patchelf --clear-execstack on the library, or set GLIBC_TUNABLES=glibc.rtld.execstack=2.

llvm-duplicate-in-process:
  severity: error
  cause: Two copies of LLVM or comgr are loaded into one process.
  fix: link every component against the same shared LLVM, or hide the symbols of a static copy.
  user: keep one ROCm on the library path. If the other LLVM is Mesa's, remove its OpenCL driver, or hide it with OCL_ICD_VENDORS.

library-loaded-twice:
  severity: error
  cause: Two copies of one ROCm library are loaded into one process.
  fix: link every component against one copy, by one soname.
  user: keep one ROCm on the library path. A wheel brings its own, so take the system's out of LD_LIBRARY_PATH and LD_PRELOAD.

dlopen-name-missing:
  severity: error
  cause: A library is opened at run time by a name that is not installed.
  fix: ship that name with the run-time package. Unversioned links are often in -dev packages only.
  user: install the library's development package, or link the name to the installed file, in a folder on LD_LIBRARY_PATH.

git-lfs-pointer:
  severity: error
  cause: A data file is a Git LFS or DVC pointer, and not the data.
  fix: run `git lfs pull` or `dvc pull` before building, or build from a release tarball.
  user: take another build, and report this one to its packager.

prefix-relocation-broken:
  severity: error
  cause: Moving the package to another prefix damaged a path that is built into it.
  fix: find the files relative to the library at run time. A path whose length is compiled in does not survive conda's prefix replacement.
  user: update the package, or take the library from the distribution or from AMD.

gfx-override-invalid:
  severity: error
  cause: HSA_OVERRIDE_GFX_VERSION is empty or malformed, and the runtime then finds no GPU.
  fix: leave the variable unset in images and scripts. An empty value is not the same.
  user: unset it. Then, if the card has no code in this build, $override

driver-or-firmware-fault:
  severity: error
  cause: The fault is in the kernel driver or the firmware, and not in a kernel of the program.
  fix: nothing in $component is known to be wrong. Name a kernel and a firmware that work for $target.
  user: change the amdgpu firmware (linux-firmware) and the kernel, to newer ones or to the last that worked. Report it with the output of dmesg.

kfd-missing:
  severity: error
  cause: The amdgpu driver is not loaded, or /dev/kfd is not passed to the container.
  fix: ship the driver's firmware, and document the devices that a container needs.
  user: with Docker, pass --device /dev/kfd --device /dev/dri. Otherwise run `modprobe amdgpu` and read dmesg. Secure Boot refuses an unsigned module.
kfd-permission:
  severity: error
  cause: The user cannot open /dev/kfd.
  fix: put the service's user into the groups render and video, or ship a udev rule for /dev/kfd.
  user: add yourself to the groups render and video, and log in again. With Docker, use --group-add.

pcie-atomics-missing:
  severity: error
  cause: The card's PCIe link has no atomics, which the driver or this kernel needs.
  fix: build without device-side printf and assert (-DNDEBUG), or with -mprintf-kind=buffered.
  user: move the card to a slot that is wired to the CPU. In a virtual machine, turn on PCIe atomics.

other-gpu-breaks-program:
  severity: error
  cause: The program works on its card alone, and fails when the machine has another AMD GPU too.
  fix: have it choose its card, and hide the others from the runtime. Before July 2026, HIP finds no code for any card that is listed after one which a file lacks.
  user: hide the other GPU, which is often the processor's own, with ROCR_VISIBLE_DEVICES. rocminfo lists them in order, and the first GPU is 0.

runtime-start-failed:
  severity: error
  cause: The HIP or HSA runtime aborts at start, or rejects this card.
  fix: ship a runtime that supports the card. On gfx1033, gfx1035, and gfx803 with ROCm 7, set HSA_DISABLE_IMAGE=1.
  user: use one ROCm release and a kernel that support the card. If the runtime rejects the card, $override

target-not-in-allowlist:
  severity: error
  cause: The framework ignores the GPU because its own list of targets lacks it.
  fix: add $target to the list in $component, and build its kernels for it.
  user: $override A newer version of $component may list the card.

offload-bundle-unreadable:
  severity: error
  cause: The HIP runtime cannot read a library's offload bundle.
  fix: build without --offload-compress, or ship a runtime that is as new as the compiler. Compressed bundles need HIP 6.2.
  user: take the HIP runtime and the libraries from one ROCm release.

model-reader-mismatch:
  severity: error
  cause: A heuristic model has a layout or a layer that the reader inside libMIOpen cannot load.
  fix: vendor frugally-deep 0.15 in the MIOpen build, or migrate the model.
  user: move the .model files out of MIOpen's database folder, or take another build of MIOpen.

user-db-unusable:
  severity: error
  cause: The user's kernel cache or database is unwritable, corrupt or shared between jobs.
  fix: give the image's user a writable home, or set MIOPEN_CUSTOM_CACHE_DIR and MIOPEN_USER_DB_PATH.
  user: remove ~/.cache/miopen and ~/.config/miopen, or give each job local folders of its own with MIOPEN_CUSTOM_CACHE_DIR and MIOPEN_USER_DB_PATH.
system-db-unreadable:
  severity: error
  cause: A system database is in WAL mode, is corrupt, or has another schema.
  fix: make it again with the MIOpen that ships, and switch it to journal_mode=DELETE.
  user: remove the package of MIOpen's precompiled kernels, or point MIOPEN_SYSTEM_DB_PATH at a writable copy of the databases.

kernel-source-missing:
  severity: error
  cause: A solver is on, but its kernel source was removed from libMIOpen.
  fix: turn the solver off, or restore the source.
  user: for a source that ends in .s, set MIOPEN_DEBUG_GCN_ASM_KERNELS=0. Otherwise take another build of MIOpen.

jit-compiler-missing:
  severity: error
  cause: The compiler or linker that is called at run time is not where it is looked for.
  fix: build $component with the installed path of the compiler, and depend on its package.
  user: install ROCm's clang and lld, and set ROCM_PATH to their prefix.

device-libs-missing:
  severity: error
  cause: The compiler cannot find the device bitcode libraries.
  fix: install them in amdgcn/bitcode under clang's resource folder, and depend on their package.
  user: install rocm-device-libs, and set ROCM_PATH to the prefix that has amdgcn/bitcode, or HIP_DEVICE_LIB_PATH to that folder.

device-libs-version-skew:
  severity: error
  cause: The device libraries and the compiler are from different releases.
  fix: build the device libraries with the compiler that ships, and tie the two packages together.
  user: take the compiler and rocm-device-libs from one ROCm release, and unset paths to any other.

code-object-version-mismatch:
  severity: error
  cause: The code object version does not fit the runtime or the device libraries.
  fix: use a compiler, device libraries and runtime of one ROCm release.
  user: use the ROCm release that $component was built for.

jit-cxx-headers-missing:
  severity: error
  cause: The run-time compiler cannot find the C or C++ headers.
  fix: depend on the libstdc++ and libc headers that the compiler looks for, or ship them.
  user: install the libstdc++ headers of the newest GCC under /usr/lib/gcc, such as libstdc++-12-dev on Ubuntu 22.04, or libstdc++-devel. On Windows, install Visual Studio's C++ tools.

jit-rocm-headers-missing:
  severity: error
  cause: The run-time compiler cannot find the HIP or rocRAND headers.
  fix: depend on the packages that have those headers, or ship them. The libraries are not needed.
  user: install the development package that has the header, and set ROCM_PATH to its prefix.

jit-header-conflict:
  severity: error
  cause: A library's kernel headers clash with those of the system.
  fix: use the C++ headers that this version of $component was released for, or patch its kernel headers.
  user: update $component, or use it in a container of a distribution that it was made for.

host-libstdcxx-incompatible:
  severity: error
  cause: The host's C++ headers do not compile as device code with this ROCm compiler.
  fix: point clang at an older GCC with --gcc-install-dir, or build with -U_GLIBCXX_ASSERTIONS, or use a newer ROCm.
  user: update ROCm, or use it in a container that has an older GCC. On Windows, install an older MSVC toolset.

compiler-flag-skew:
  severity: error
  cause: A flag is passed that this compiler rejects.
  fix: patch the flag out of $component, or use the compiler of the same ROCm release.
  user: take the compiler and $component from one ROCm release.

solver-unsupported-on-target:
  severity: error
  cause: A kernel is chosen that cannot be compiled or assembled for this target.
  fix: turn that kernel or its solver off for $target, or patch it.
  user: update $component, or turn off the feature that uses this kernel.

target-id-mismatch:
  severity: error
  cause: xnack or sramecc differ between the code and the device.
  fix: build without the feature suffix, or once for each setting.
  user: try HSA_XNACK=0 or HSA_XNACK=1, or update ROCm. sramecc follows the card's ECC setting.
jit-failed:
  severity: error
  cause: A kernel did not compile.
  fix: correct what the compiler's first error names.
  user: update $component, and check that only one ROCm is installed. Report it with the compiler's first error.

declared-target-missing:
  severity: error
  cause: A package declares a target for which it has no code.
  fix: build it for that target, or take the target out of X-ROCm-GPU-Architecture.
  user: $override
tensile-library-missing:
  severity: error
  cause: The Tensile files for the target are missing.
  fix: build $component for $target, and ship its whole library folder.
  user: $override If the build should have the files, install it again, or point ROCBLAS_TENSILE_LIBPATH at them.

code-object-stripped:
  severity: error
  cause: A code object has lost its symbol table, which the runtime's loader needs.
  fix: keep .hsaco and .co files away from strip (dh_strip -X, %__strip, options=(!strip)).
  user: take another build, and report this one to its packager.

code-object-missing-for-target:
  severity: error
  cause: A library has no device code for the target.
  fix: add $target to GPU_TARGETS, and build $component again.
  user: $override If the CPU's graphics is not the card that you mean, hide it with HIP_VISIBLE_DEVICES.

feature-unsupported-on-target:
  severity: error
  cause: The program asks for a feature that this build does not have for the card.
  fix: build the feature for $target, or make $component fall back on another way.
  user: turn the feature off, or try a newer version of $component.

index-overflow:
  severity: error
  cause: A size or an index passed 32 bits.
  fix: compute the size in 64 bits.
  user: split the batch or the sequence until every buffer has fewer than 2^31 elements.

launch-invalid:
  severity: error
  cause: A launch breaks the limits of the kernel or of the device.
  fix: correct the launch, or turn off the solver that makes it.
  user: try a smaller batch, and report the sizes to the authors of $component.

memory-access-fault:
  severity: error
  cause: Device memory was addressed outside its buffers.
  fix: find the kernel with AMD_SERIALIZE_KERNEL=3 and AMD_LOG_LEVEL=3, and correct it or turn it off.
  user: if it comes with the first use of the GPU, update the kernel, its amdgpu firmware and ROCm together, and use a build for $target with no override. Otherwise report the sizes to the authors of $component.

lds-race:
  severity: warning
  cause: Two waves use the same LDS with no barrier between them, and one of them writes.
  fix: add a barrier. It is an error when a result is wrong in either order of the waves.
  user: nothing is needed while results are right.
wait-missing:
  severity: error
  cause: Machine code uses a result before the wait that the hardware needs for it.
  fix: add the wait to the assembly. If a compiler wrote the code, report it to the compiler's authors.
  user: results may be wrong at random on a card. Report it to the authors of $component.
illegal-instruction:
  severity: error
  cause: A kernel has an instruction that the card does not have.
  fix: build the kernel for $target, and keep its assembly to the instructions of $target.
  user: unset HSA_OVERRIDE_GFX_VERSION, and use a build for $target.
kernel-trapped:
  severity: error
  cause: A kernel failed an assertion, or trapped.
  fix: read the kernel's message in the log. Code that was compiled out for $target often leaves a trap in its place.
  user: report it to the authors of $component, with the kernel's message.
wrong-result:
  severity: error
  cause: A result differs from the reference.
  fix: correct the kernel, or turn off the solver that gives it.
  user: report the workload to the authors of $component, and do not trust its results.
kernel-db-stale:
  severity: error
  cause: A kernel database was not made for this MIOpen build.
  fix: make it again with this build, and tie its package to the exact version of the library.
  user: remove the package of MIOpen's precompiled kernels, or install the one of this version.

apu-memory-misread:
  severity: warning
  cause: Only the small reserved part of an APU's memory is counted.
  fix: on an APU, have $component count the shared memory (GTT) too.
  user: update $component, and Linux to 6.10 or later. Or reserve more memory for the graphics in the firmware's setup.

out-of-memory:
  severity: error
  cause: The program asked for more memory than the card has. That is no packaging fault.
  fix: nothing is wrong with the build. Test with a smaller model, or on a card with more memory.
  user: use a smaller model, batch or image, and close other programs that use the GPU.

gemm-launch-failed:
  severity: error
  cause: A matrix product could not be run.
  fix: ship the whole Tensile folder for $target, from the same build as the library.
  user: update ROCm, or try another data type. ROCBLAS_USE_HIPBLASLT=0 keeps rocBLAS from using hipBLASLt.

no-applicable-solver:
  severity: error
  cause: MIOpen has no solver for this problem on this target.
  fix: keep the naive and GEMM solvers on for $target, and give Find the workspace that it asks for.
  user: unset any MIOPEN_DEBUG_ and MIOPEN_FIND_ variable, remove ~/.config/miopen, and update MIOpen. PyTorch does without MIOpen if torch.backends.cudnn.enabled is False.

call-refused:
  severity: error
  cause: HIP refused a call, so what the program asked for was not done.
  fix: correct the call's arguments, and check the status of every call. AMD_LOG_LEVEL=3 prints each.
  user: report it to the authors of $component, and do not trust its results.

command-not-found:
  severity: error
  cause: A command is missing.
  fix: add the package that has it, or correct its name or the PATH.

cuda-build-on-rocm:
  severity: error
  cause: A CUDA build of a package is in use with an AMD GPU.
  fix: depend on the ROCm build, and keep pip from replacing it with the default one, which is for CUDA.
  user: uninstall the CUDA build, and install the ROCm build in its place.

crashed:
  severity: error
  cause: The workload or program failed, for a reason that has no code of its own.
  fix: read the end of the log.
  user: report it, with the log.

test-failed:
  severity: error
  cause: A test of the program failed.
  fix: read the test's message. If it fails on only some targets, look at what their code does differently.
  user: report the test and the target to the authors of $component.

gpu-backend-not-loaded:
  severity: error
  cause: The program did not find or load its ROCm back end, and launched no kernel.
  fix: install the ROCm back end where $component looks for it. If it should launch nothing, give `rocsmith run` --no-launch.
  user: install the ROCm build of $component, and unset variables that hide the GPU, such as HIP_VISIBLE_DEVICES.

image-test-failed:
  severity: error
  cause: A test in an image's definition failed.
  fix: add what it lacks to the image's "packages", "files" or "links".

limit-outlived:
  severity: error
  cause: A workload that a recipe declares as a limit no longer fails.
  fix: remove the limit from the recipe.

child-crashed:
  severity: warning
  cause: A process that the program started crashed, and the program reported success all the same.
  fix: make the program check how its children end. Nothing is needed if a test crashes on purpose.

error-provoked:
  severity: warning
  cause: A test met an error, saw it, and did not fail, so it seems to provoke the error on purpose.
  fix: nothing is needed if the test expects the error. Otherwise make the test fail on it.

refusals-unseen:
  severity: warning
  cause: Of the calls that this HIP runtime refuses, only launches are seen.
  fix: check the status of every call in the program, or use HIP 6.4 or later.

gpu-not-found:
  severity: warning
  cause: The runtime sees no GPU. The driver, the permissions or the environment may be why.
  fix: check that the runtime supports $target, and that the image sets no variable that hides the GPU.
  user: run rocminfo as the same user, and triage its output too. Unset HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES. With Docker, pass --device /dev/kfd --device /dev/dri.

gpu-hang:
  severity: warning
  cause: A kernel hung or trapped on the GPU. The message does not tell why.
  fix: find the kernel with AMD_SERIALIZE_KERNEL=3 and AMD_LOG_LEVEL=3.
  user: update the kernel and its amdgpu firmware, use a build for $target with no override, and read dmesg.

mixed-rocm-versions:
  severity: warning
  cause: Components come from different ROCm releases.
  fix: build them from one release.
  user: install them from one release, and remove the others.

build-path-leak:
  severity: warning
  cause: A path that is used at run time points into the build folder.
  fix: configure with the installed paths, and set the RUNPATH to $$ORIGIN or leave it out.
  user: nothing is needed unless a file is not found there.

heuristics-disabled:
  severity: warning
  cause: MIOpen was built without its model reader, so it picks solvers blindly.
  fix: build it with MIOPEN_ENABLE_AI_IMMED_MODE_FALLBACK and MIOPEN_ENABLE_AI_KERNEL_TUNING on.
  user: set MIOPEN_FIND_MODE=NORMAL to have the solvers timed.

heuristic-model-missing:
  severity: warning
  cause: A model that MIOpen looks for is absent, so it picks solvers blindly.
  fix: ship the .model files in MIOpen's system database folder.
  user: results stay right. Set MIOPEN_FIND_MODE=NORMAL to have the solvers timed.

unused-argument-missing:
  severity: warning
  cause: A library launches a kernel without an argument that the kernel declares and does not use.
  fix: nothing is needed for this launch. The library's host code and its kernels should agree.
  user: nothing is needed.

lds-over-read:
  severity: warning
  cause: A kernel reads past its work-group's LDS, which is harmless only if it discards the value.
  fix: nothing is needed while results are right. The read gives NaN here, so any use shows.
  user: nothing is needed.
assembler-missing:
  severity: warning
  cause: MIOpen has no assembler, so it turns its assembly solvers off and is slower.
  fix: build MIOpen with MIOPEN_AMDGCN_ASSEMBLER set to the installed clang, or with comgr.
  user: results stay right. Install ROCm's clang for more speed.

left-out:
  severity: warning
  cause: A repair leaves out files that upstream ships.
  fix: remove the repair once its cause is gone.

licence-text-missing:
  severity: warning
  cause: No licence text was found for something that is vendored.
  fix: name its file in the recipe's "source.license_files".

system-db-missing:
  severity: warning
  cause: There is no database for this target and compute-unit count, so first use is slow.
  fix: precompile for this card, or name the kernel database after the target alone (gfx1030.kdb).
  user: nothing is needed. MIOpen compiles each kernel once, and keeps it in ~/.cache/miopen.

only-fallback-solvers:
  severity: warning
  cause: Only MIOpen's naive and GEMM solvers apply to a convolution, so it will be slow.
  fix: build MIOpen with its assembly or Composable Kernel solvers, as AMD does.
  user: MIOPEN_FIND_MODE=FAST saves the time that a first run spends on timing the naive solver.

version-differs:
  severity: warning
  cause: The packages have another version than the project states.
  fix: correct "version" in the recipe, and release again.

uncommitted-changes:
  severity: warning
  cause: The release was built from a working tree with uncommitted changes.
  fix: commit them and release again. The release's tar of recipes has the files as they were built.

device-code-not-launched:
  severity: warning
  cause: A library ships with device code that no test has launched.
  fix: give its recipe a test that launches one of its kernels.

served-by-other-code:
  severity: note
  cause: The card has no code of its own, and the runtime takes it for a compatible processor.
  fix: nothing is needed.
  user: nothing is needed. To turn this off, set HSA_OVERRIDE_GFX_VERSION to the card's own version.

refusal-handled:
  severity: note
  cause: HIP refused a launch or a module, and a later attempt succeeded.
  fix: nothing is needed if the program tries one after another on purpose.

harmless-message:
  severity: note
  cause: This message also comes in runs that work.
  fix: nothing is needed.
  user: ignore it, and look for the cause elsewhere.
target-excluded:
  severity: note
  cause: A recipe excludes this target, so its package has nothing of that recipe.
  fix: remove the exclusion once its cause is gone.

slim-changed-behaviour:
  severity: error
  cause: The slimmed copy does not do what the original does, so it was not written.
  fix: report this as a fault of rocsmith. If the program reads another target's files on purpose, add that target to --gfx.

slim-unproven:
  severity: warning
  cause: A part of the proof for the slimmed copy is missing.
  fix: give a COMMAND that passes under `rocsmith run` in the original, and --base if the subject has no HIP runtime.

slim-copy-differs:
  severity: warning
  cause: This user or this file system could not copy everything as it was.
  fix: if the result needs it, run slim as root, or slim a tar of the folder.

slim-override-kept:
  severity: note
  cause: Another target's code stays, as an override may select it.
  fix: to drop that code too, remove the override.

slim-other-card-used:
  severity: note
  cause: On a machine that also has a card whose code was dropped, the command launches kernels on that card, and the copy will fail there.
  fix: have the program choose its card, hide the other with HIP_VISIBLE_DEVICES, or add its target to --gfx.

slim-file-removed:
  severity: note
  cause: Only other targets use these files, so they go.
  fix: if a program reads one on purpose, add its target to --gfx.

device-code-trimmed:
  severity: note
  cause: Other targets' code was dropped from fat binaries. No GPU has loaded such a file.
  fix: if a GPU refuses it, report it, and ship the original.
  user: if a GPU refuses it, use the original or an image that is not trimmed.
