# rpmbuild -tb slurm-sycl-VERSION.tar.gz [--define 'slurm_source DIRECTORY']

# Slurm refuses a plugin of any other version, down to the third number.
%{!?slurm_version: %global slurm_version %(rpm --query --queryformat '%%{VERSION}' slurm-devel | grep -x '[0-9.]*' || echo 0)}

# The plugins get Slurm's symbols from the program that loads them, and each program has only some.
%undefine _hardened_build
%undefine _strict_symbol_defs_build

# A select wrapper is no library for others. It finds the plugin that it wraps by its RUNPATH, which
# must stay.
%global __provides_exclude_from ^%{_libdir}/slurm/

# "make dist" replaces the version with the tarball's.
Name:           slurm-sycl
Version:        1.1.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Schedule SYCL devices in Slurm by what they can do
License:        BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(OpenCL)
BuildRequires:  pkgconfig(check)
BuildRequires:  pkgconfig(hwloc)
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libze_loader)
BuildRequires:  opencl-headers
BuildRequires:  slurm
BuildRequires:  slurm-devel
Requires:       libsycldev%{?_isa} = %{version}-%{release}
Requires:       slurm = %{slurm_version}
Recommends:     libsycldev-devel

%description
Slurm plugins that grant each job the SYCL devices that meet its request, and
set each task's ONEAPI_DEVICE_SELECTOR to match. The package also holds the
command sycl-gres.

It fits only the Slurm version that it was built for. Installing it changes
nothing until Slurm's configuration names the plugins.

%package -n libsycldev
Summary:        Find and select SYCL devices without a SYCL runtime
Conflicts:      %{name} < 1.1.0~

%description -n libsycldev
A C library that describes a machine's devices as DPC++ does, and the probes
that ask the drivers for it. It does not need Slurm.

%package -n libsycldev-devel
Summary:        Development files for libsycldev
Requires:       libsycldev%{?_isa} = %{version}-%{release}

%description -n libsycldev-devel
The header, pkg-config file and manual page of libsycldev.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} %{?slurm_source:--with-slurm-source=%{slurm_source}}
%make_build
{ echo "cat <<'END'" && cat etc/install-notice && echo END; } >post.sh

%install
%make_install
find %{buildroot} -name '*.la' -delete

%check
%make_build check

%post -f post.sh

%files
%{_bindir}/sycl-gres
%{_datadir}/bash-completion/completions/sycl-gres
%{_docdir}/%{name}
%{_libdir}/slurm/*_sycl.so
%{_libdir}/slurm/jobacct_gather_sycl_*.so
%{_libdir}/slurm/sycl
%{_libexecdir}/%{name}/health-check
%{_libexecdir}/%{name}/usage-nvml
%{_mandir}/man[1578]/*

%files -n libsycldev
%license COPYING
%{_libdir}/libsycldev.so.*
%dir %{_libexecdir}/%{name}
%{_libexecdir}/%{name}/probe-*

%files -n libsycldev-devel
%{_includedir}/sycldev.h
%{_libdir}/libsycldev.so
%{_libdir}/pkgconfig/sycldev.pc
%{_mandir}/man3/*
