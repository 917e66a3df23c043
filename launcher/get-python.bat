@echo off
rem Called by Streetsafe.bat on a computer with no Python. Downloads uv, and through it Python.
rem Sets PYTHON to the quoted path of the interpreter, or leaves it undefined on failure.
set "STREETSAFE_UV_VERSION=0.14.1"
set "STREETSAFE_UV_WHEEL=packages/0f/a9/930e960d7fa57a5df554d8043ab675161e6f3b976457b6b93ecdc1b19296/uv-0.14.1-py3-none-win_amd64.whl"
set "STREETSAFE_PYTHON_REQUEST=cpython-3.14-windows-x86_64-none"
if not defined UV_PYTHON_INSTALL_DIR set "UV_PYTHON_INSTALL_DIR=%USERPROFILE%\streetsafe-packages\python"
call :find_python
if defined PYTHON exit /b 0

rem Relative paths keep non-ASCII characters out of the arguments of curl and tar.
pushd "%~dp0.."
set "STREETSAFE_UV=.uv\%STREETSAFE_UV_VERSION%\uv.exe"
if not exist offline\prepared-for.txt goto download_uv
set "STREETSAFE_UV=offline\uv.exe"
set "UV_PYTHON_CACHE_DIR=%CD%\offline\python"
goto install_python

:download_uv
if exist "%STREETSAFE_UV%" goto install_python
set "STREETSAFE_URL=https://github.com/astral-sh/uv/releases/download/%STREETSAFE_UV_VERSION%/uv-x86_64-pc-windows-msvc.zip"
rem A mirror of PyPI keeps its files in "packages", beside "simple".
if defined PIP_INDEX_URL set "STREETSAFE_URL=%PIP_INDEX_URL%/../%STREETSAFE_UV_WHEEL%"
set "STREETSAFE_URL=%STREETSAFE_URL://../=/../%"
if not exist ".uv\%STREETSAFE_UV_VERSION%" mkdir ".uv\%STREETSAFE_UV_VERSION%"
if not exist .uv\download mkdir .uv\download
curl.exe --fail --location --connect-timeout 20 --speed-limit 10000 --speed-time 30 --output .uv\download\uv.zip "%STREETSAFE_URL%"
if errorlevel 1 goto ask_index_mirror
tar.exe -xf .uv\download\uv.zip -C .uv\download
if errorlevel 1 goto ask_index_mirror
if exist .uv\download\uv.exe move .uv\download\uv.exe "%STREETSAFE_UV%" >nul
if not exist "%STREETSAFE_UV%" move ".uv\download\uv-%STREETSAFE_UV_VERSION%.data\scripts\uv.exe" "%STREETSAFE_UV%" >nul
rmdir /s /q .uv\download

:install_python
"%STREETSAFE_UV%" python install --no-bin --no-registry %STREETSAFE_PYTHON_REQUEST%
call :find_python
if defined PYTHON goto finish
if exist offline\prepared-for.txt goto failed
call :ask_mirror python-build-standalone https://registry.npmmirror.com/-/binary/python-build-standalone
if not defined STREETSAFE_URL goto failed
set "UV_PYTHON_INSTALL_MIRROR=%STREETSAFE_URL%"
goto install_python

:ask_index_mirror
call :ask_mirror PyPI https://pypi.tuna.tsinghua.edu.cn/simple
if not defined STREETSAFE_URL goto failed
set "PIP_INDEX_URL=%STREETSAFE_URL%"
goto download_uv

:failed
chcp 65001 >nul
type launcher\no-python.txt

:finish
popd
exit /b 0

:find_python
set "PYTHON="
if not exist "%UV_PYTHON_INSTALL_DIR%" exit /b 0
pushd "%UV_PYTHON_INSTALL_DIR%"
for /d %%D in (cpython-3.14.*-windows-x86_64-none) do set PYTHON="%UV_PYTHON_INSTALL_DIR%\%%D\python.exe"
popd
exit /b 0

:ask_mirror
chcp 65001 >nul
type launcher\mirror-prompt.txt
echo %1: %2
set "STREETSAFE_URL="
set /p "STREETSAFE_URL="
exit /b 0
