# rpmbuild -tb slurm-sycl-VERSION.tar.gz [--define 'slurm_source DIRECTORY']

# Slurm refuses a plugin of any other version, down to the third number.
%{!?slurm_version: %global slurm_version %(rpm --query --queryformat '%%{VERSION}' slurm-devel | grep -x '[0-9.]*' || echo 0)}

# The plugins get Slurm's symbols from the program that loads them, and each program has only some.
%undefine _hardened_build
%undefine _strict_symbol_defs_build

# A select wrapper is no library for others. It finds the plugin that it wraps by its RUNPATH, which
# must stay.
%global __provides_exclude_from ^%{_libdir}/slurm/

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
BuildRequires:  pkgconfig(libze_loader)
BuildRequires:  opencl-headers
BuildRequires:  slurm
BuildRequires:  slurm-devel
Requires:       slurm = %{slurm_version}

%description
Slurm plugins that grant each job the SYCL devices that meet its request, and
set each task's ONEAPI_DEVICE_SELECTOR to match. The package also holds the
command sycl-gres and the C library libsycldev.

It fits only the Slurm release that it was built for. Installing it changes
nothing until Slurm's configuration names the plugins.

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
%license COPYING
%{_bindir}/sycl-gres
%{_datadir}/bash-completion/completions/sycl-gres
%{_docdir}/%{name}
%{_includedir}/sycldev.h
%{_libdir}/libsycldev.so*
%{_libdir}/pkgconfig/sycldev.pc
%{_libdir}/slurm/*_sycl.so
%{_libdir}/slurm/sycl
%{_libexecdir}/%{name}
%{_mandir}/man?/*
