# Compiles the C# files beside this script, or runs their scenarios on request.
param([switch] $Compile)
$ErrorActionPreference = 'Stop'
$assembly = [IO.Path]::Combine($PSScriptRoot, 'Scenarios.dll')

if (-not $Compile) {
    $null = [Reflection.Assembly]::LoadFrom($assembly)
    [Host]::Serve()
    return
}

[string[]] $references = @(
    (Get-ChildItem (Join-Path $PSHOME 'ref') -Filter *.dll).FullName
    Join-Path $PSHOME 'System.ServiceModel.Primitives.dll'
    Join-Path $PSHOME 'System.ServiceModel.Http.dll'
)
[string[]] $sources = (Get-ChildItem $PSScriptRoot -Filter *.cs).FullName
Add-Type -Path $sources -ReferencedAssemblies $references -CompilerOptions '-nowarn:1701,1702' -OutputAssembly $assembly
