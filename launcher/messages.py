"""Launcher messages in English and Chinese. The app's translation catalogue is unavailable before installation."""

from __future__ import annotations

import locale
import sys
from enum import Enum


class LauncherMessage(Enum):
    PYTHON_DOWNLOAD = (
        "Python {required} could not be downloaded. Check the internet connection, or use a mirror. You can also "
        "install Python {required} yourself (on Windows, with `py install {required}`) and start Streetsafe again.",
        "无法下载 Python {required}。请检查网络连接，或使用镜像。也可以自行安装 Python {required}"
        "（Windows 上运行 `py install {required}`），然后重新启动 Streetsafe。",
    )
    NO_OFFLINE_PYTHON = (
        "Neither this folder nor this computer has a working Python {required}. Install it, or prepare the folder "
        "again.",
        "这个文件夹和这台电脑上都没有可用的 Python {required}。请先安装，或重新准备该文件夹。",
    )
    INTEL_MAC = (
        "PyTorch and ONNX Runtime are no longer made for Intel Macs. Use another computer.",
        "PyTorch 和 ONNX Runtime 已不再支持 Intel 芯片的 Mac。请换一台电脑。",
    )
    OUTDATED_SYSTEM = (
        "Streetsafe needs {required} or newer, and this computer has {actual}. Update it, or use another computer.",
        "Streetsafe 需要 {required} 或更高版本，而这台电脑是 {actual}。请升级系统，或换一台电脑。",
    )
    UNSUPPORTED_SYSTEM = (
        "PyTorch and ONNX Runtime are not made for this system ({actual}). Use Windows, macOS, or a Linux such as "
        "Ubuntu or Debian on an x86-64 or ARM64 processor.",
        "PyTorch 和 ONNX Runtime 不支持这个系统（{actual}）。请使用 Windows、macOS，或在 x86-64、ARM64 处理器上使用 "
        "Ubuntu、Debian 等 Linux。",
    )
    NO_PIP = (
        "This Python has no pip. On Debian or Ubuntu, run: sudo apt install python3-pip",
        "这个 Python 缺少 pip。在 Debian 或 Ubuntu 上请运行：sudo apt install python3-pip",
    )
    INSTALL_IN_PROGRESS = (
        "Streetsafe is being installed in another window. Wait until that has finished.",
        "另一个窗口正在安装 Streetsafe，请等待它完成。",
    )
    NO_SPACE = (
        "There is not enough disk space. The install needs about {size} GB in {directory}. Free some space and try "
        "again.",
        "磁盘空间不足。安装需要 {directory} 中约有 {size} GB 空间。请清理磁盘后重试。",
    )
    LONG_PATH = (
        "The path of {directory} is too long for Windows. Move the Streetsafe folder to a short path, such as "
        "C:\\Streetsafe, and try again.",
        "{directory} 的路径超出了 Windows 的长度限制。请把 Streetsafe 文件夹移到较短的路径"
        "（例如 C:\\Streetsafe）后重试。",
    )
    PERMISSION_DENIED = (
        "A file in {directory} could not be written. Close Streetsafe if it is running, check that the folder is not "
        "read-only and that no antivirus blocks it, and try again.",
        "无法写入 {directory} 中的文件。如果 Streetsafe 正在运行，请先关闭它；再确认该文件夹不是只读的，"
        "也没有被杀毒软件拦截，然后重试。",
    )
    CERTIFICATE = (
        "The package server's certificate was not accepted. Check this computer's date. If your office inspects "
        "secure connections, set PIP_CERT to the file with its certificate.",
        "软件包服务器的证书未通过验证。请检查这台电脑的日期。如果单位网络会检查加密连接，"
        "请把 PIP_CERT 设为单位的证书文件。",
    )
    PROXY = (
        "The proxy that this computer is set to use does not work. Start it or switch it off, and try again.",
        "这台电脑设置的代理无法使用。请启动或关闭该代理，然后重试。",
    )
    NETWORK = (
        "The package server could not be reached. Check the internet connection. If PyPI is slow or blocked, use a "
        "mirror. docs/install.md explains that, and how to install with no internet.",
        "无法连接软件包服务器。请检查网络连接。如果 PyPI 很慢或无法访问，请使用镜像。docs/install.md 说明了镜像的用法"
        "和离线安装的方法。",
    )
    CORRUPT_PACKAGE = (
        "A package was damaged when it was downloaded or copied. Try again.",
        "有软件包在下载或复制时损坏了。请重试。",
    )
    PACKAGE_NOT_FOUND = (
        "No {package} was found for this computer. If you use a mirror, its address may be wrong or it may be out of "
        "date: try another one. If you use an offline folder, prepare and copy it again.",
        "找不到适用于这台电脑的 {package}。如果使用的是镜像，可能是地址有误或尚未同步，请换一个镜像；"
        "如果使用的是离线文件夹，请重新准备并复制。",
    )
    UNKNOWN = (
        "The install failed. The lines above give the cause.",
        "安装失败，原因见上面的输出。",
    )
    IMPORT_FAILED = (
        "The packages are installed, but cannot be loaded. The lines above give the cause. If they name a DLL, "
        "install the Microsoft Visual C++ Redistributable from https://aka.ms/vs/17/release/vc_redist.x64.exe",
        "软件包已安装，但无法加载，原因见上面的输出。如果其中提到 DLL，请从 "
        "https://aka.ms/vs/17/release/vc_redist.x64.exe 安装 Microsoft Visual C++ 运行库。",
    )
    MIRROR_PROMPT = (
        "To try a mirror, paste its address and press Enter. To stop, press only Enter.",
        "如需改用镜像，请粘贴镜像地址（例如 https://pypi.tuna.tsinghua.edu.cn/simple）后按回车；直接按回车则退出。",
    )
    PYTHON_MIRROR_PROMPT = (
        "To try a mirror of python-build-standalone, paste its address and press Enter. To stop, press only Enter.",
        "如需改用镜像，请粘贴镜像地址（例如 https://registry.npmmirror.com/-/binary/python-build-standalone）"
        "后按回车；直接按回车则退出。",
    )
    NO_CPU_BUILD = (
        "The small CPU build of PyTorch could not be reached. The usual build is used instead, which downloads about "
        "3 GB. To stop, press Ctrl+C.",
        "无法获取较小的 CPU 版 PyTorch，将改用常规版本，需要下载约 3 GB。如需停止，请按 Ctrl+C。",
    )
    PLATFORM_MISMATCH = (
        "This folder was prepared for {expected}, but this is {actual}. Prepare it again on a computer like this one.",
        "这个文件夹是为 {expected} 准备的，而当前是 {actual}。请在同类电脑上重新准备该文件夹。",
    )
    NOT_EMPTY = (
        "{directory} contains other files, or is inside the Streetsafe folder. Name a new folder somewhere else.",
        "{directory} 中已有其他文件，或者位于 Streetsafe 文件夹之内。请在别处指定一个新文件夹。",
    )
    PREPARE_USAGE = (
        "Name one folder, like this: python run.py prepare FOLDER",
        "请指定一个文件夹，例如：python run.py prepare 文件夹",
    )
    NO_MODEL = (
        "The detailed model could not be added to the folder. The lines above give the cause.",
        "无法把精细模型加入该文件夹，原因见上面的输出。",
    )
    PYTHON_NOT_BUNDLED = (
        "Python {required} could not be added to the folder. Install it on the other computer first.",
        "无法把 Python {required} 加入该文件夹。请先在另一台电脑上安装它。",
    )
    PREPARED = (
        "{directory} is ready. Copy it to a computer with {expected}, and start Streetsafe from it there.",
        "{directory} 已准备好。请把它复制到系统为 {expected} 的电脑上，并从该文件夹启动 Streetsafe。",
    )
    INSTALLING = (
        "Installing Streetsafe's packages into {directory}. This takes a few minutes, and is needed only once.",
        "正在把 Streetsafe 所需的软件包安装到 {directory}。这需要几分钟，只需进行一次。",
    )
    STEP_ENVIRONMENT = ("Step 1 of 3: preparing Python", "第 1 步（共 3 步）：准备 Python")
    STEP_PACKAGES = ("Step 2 of 3: installing the packages", "第 2 步（共 3 步）：安装软件包")
    STEP_CHECK = ("Step 3 of 3: checking the install", "第 3 步（共 3 步）：检查安装结果")

    def format_text(self, **values: object) -> str:
        """Return the message in the system locale's language, with its placeholders filled from `values`."""
        english, chinese = self.value
        # On Windows the locale name is "Chinese (Simplified)_China".
        is_chinese = locale.setlocale(locale.LC_CTYPE).lower().startswith(("zh", "chinese"))
        return (chinese if is_chinese else english).format(**values)


DOWNLOAD_ERRORS = (
    LauncherMessage.NETWORK,
    LauncherMessage.PROXY,
    LauncherMessage.CERTIFICATE,
    LauncherMessage.PACKAGE_NOT_FOUND,
)


class InstallError(Exception):
    """A fatal launcher error. Its text states the cause and the remedy."""

    def __init__(self, message: LauncherMessage, **values: object) -> None:
        super().__init__(message.format_text(**values))
        self.message = message


def print_message(text: str) -> None:
    """Print `text` to standard error. Standard output is reserved for the results of the launched command."""
    print(f"\n{text}", file=sys.stderr, flush=True)
